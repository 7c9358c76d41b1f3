"""What the webhook plugin sends, and what it makes of each answer, under `run`."""

import re
import ssl
import subprocess

import pytest
from harness import call, free_port
from webhook_server import HANG_UP, STALL, Reply, WebhookServer

HOSTILE = 'a"b\\ \n$(id) %n <!channel> <https://x.test|y> &amp; \0 {model}'


@pytest.fixture
def server():
    with WebhookServer() as server:
        yield server


def configure(host, url, lines="", **options):
    keys = "".join(f"{name} = {value}\n" for name, value in options.items())
    return host.configure(f"[plugin hook]\nuse = webhook\nurl = {url}\n{keys}{lines}")


def texts(server):
    return [body["text"] for body in server.delivered]


def tool(**fields):
    return {"type": "ToolCallComplete", "tool_name": "sql", "success": False, **fields}


def test_json_is_the_wire_form_with_headers(host, server):
    host.env["TOKEN"] = "s3cret"
    configure(host, server.url, "header.Authorization = Bearer ${TOKEN}", on="ModelCallComplete")
    assert host.run([call(agent_name=HOSTILE), tool(), call()]).stdout == ""
    first, second = server.requests
    assert (first.json["agent_name"], first.json["cost_usd"]) == (HOSTILE, 0.001)
    assert first.headers["Authorization"] == "Bearer s3cret"
    assert first.headers.get_all("Content-Type") == ["application/json"]
    assert re.fullmatch("hook-[0-9a-f]{32}", first.key) and first.key != second.key


def test_each_type_has_a_default_text(host, server):
    who = {"agent_name": "Coder", "agent_id": "r1", "model": "m"}
    run = {"type": "AgentRunComplete", "total_cost_usd": 5.216, "turns": 7}
    cases = [
        ({"type": "ModelCallStarted", **who}, "A model call by Coder to m started (run r1)."),
        (
            call(**who, cost_usd=0.012345, duration_ms=1234, service="shop"),
            "A model call by Coder to m cost $0.0123 and took 1.2 s (run r1, service shop).",
        ),
        (call(cost_usd=0), "A model call to test-model has no known cost."),
        (call(cost_usd=0.00002), "A model call to test-model cost $0.00002."),
        ({"type": "ModelCallFailed", "duration_ms": 30}, "A model call failed after 30 ms."),
        ({"type": "ToolCallStarted", "tool_name": "sql"}, "Tool sql started."),
        (tool(service="shop"), "Tool sql failed (service shop)."),
        (
            {**run, **who, "stop_reason": "max_turns"},
            "A run of Coder cost $5.22 in 7 turns and ended with max_turns (run r1).",
        ),
        ({"type": "Deployed", "message": "v2 is live"}, "v2 is live"),
        ({"type": "Deployed", "version": 2}, 'Deployed {"version":2}.'),
    ]
    configure(host, server.url, format="slack").run([event for event, _ in cases])
    assert texts(server) == [text for _, text in cases]


def test_a_budget_alert_reaches_slack(host, server):
    budget = "[plugin daily]\nuse = budget\nlimit = 1\n"
    configure(host, server.url, budget, format="slack", on="BudgetExceeded")
    host.run([call(cost_usd=1, ts="2026-01-15T12:00:00Z")])
    assert texts(server) == [
        "Budget daily is used up: all calls together have spent $1.00 of $1.00 on 2026-01-15."
    ]


@pytest.mark.parametrize("form", ["json", "slack"])
@pytest.mark.parametrize("batch", [1, 10])
def test_private_fields_stay_home(host, server, form, batch):
    events = [
        tool(error="SECRET", message="SECRET"),
        {"type": "ToolCallStarted", "input": {"q": "SECRET"}},
        {"type": "ModelCallFailed", "error": "SECRET"},
        call(prompt="SECRET"),
    ]
    configure(host, server.url, format=form, batch=batch).run(events)
    assert server.requests and not any(b"SECRET" in sent.body for sent in server.requests)


def test_a_template_keeps_its_own_markup_and_escapes_values(host, server):
    configure(host, server.url, text="<!here> {tool_name}: {error}").run([tool(error=HOSTILE)])
    escaped = HOSTILE.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert server.delivered == [
        {"text": f"<!here> sql: {escaped}", "unfurl_links": False, "unfurl_media": False}
    ]


def test_default_text_is_one_line_without_markup(host, server):
    events = [tool(tool_name=HOSTILE), {"type": "X", "message": HOSTILE}, {"type": "<!here>"}]
    configure(host, server.url, format="slack").run(events)
    assert len(texts(server)) == 3 and not re.search("[<>\n\0]", "".join(texts(server)))


@pytest.mark.parametrize("unit", ["&", "é", "🚀"])
def test_long_text_is_cut_between_characters_and_entities(host, server, unit):
    configure(host, server.url, text="{error}")
    host.run([tool(error="x" * offset + unit * 5000) for offset in range(5)])
    assert len(texts(server)) == 5
    for text in texts(server):
        assert re.fullmatch("x*(&amp;|é|🚀)+…", text) and 3800 < len(text.encode()) < 4000


def test_a_body_of_ones_own(host, server):
    body = '{"summary": "{tool_name}: {error}", "detail": {"ok": {success}}}'
    summary = '{"summary": "{message}", "n": {count}}'
    configure(host, server.url, body=body, summary_body=summary, rate_limit="1/h")
    host.run([tool(error=HOSTILE), tool()])
    assert server.delivered == [
        {"summary": f"sql: {HOSTILE}", "detail": {"ok": False}},
        {
            "summary": "The rate limit held back 1 more event: 1 ToolCallComplete (seq 2 to 2).",
            "n": 1,
        },
    ]


def test_json_can_carry_a_text(host, server):
    configure(host, server.url, format="json", text="{error}").run([tool(error=HOSTILE)])
    [body] = server.delivered
    assert (body["tool_name"], body["text"]) == ("sql", HOSTILE)


@pytest.mark.parametrize("trouble", [408, 429, 500, 502, 503, HANG_UP, STALL])
def test_passing_trouble_is_retried_in_order_with_the_same_key(host, server, trouble):
    server.script = [trouble, trouble]
    configure(host, server.url, request_timeout="500ms").run([call(model="a"), call(model="b")])
    assert [sent.json["model"] for sent in server.requests] == ["a", "a", "a", "b"]
    assert len({sent.key for sent in server.requests[:3]}) == 1


@pytest.mark.parametrize("batch", [1, 10])
def test_retry_after_is_honoured(host, server, batch):
    server.script = [200, Reply(429, {"Retry-After": "1"})]
    configure(host, server.url, batch=batch).run([call()] * 50)
    first, second = server.requests[1:3]
    assert second.time - first.time >= 0.99 and first.key == second.key


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(302, {"Location": "/elsewhere"}), "302; redirects are not followed"),
        (Reply(400, body=b"invalid_payload"), "400 invalid_payload"),
        (Reply(401, body=b"bad token SECRET"), "401; check the token"),
        (Reply(404), "404; check the url"),
        (Reply(200, body=b'{"ok":false,"error":"token_revoked"}'), '200 with "ok":false'),
    ],
)
def test_a_refusal_is_reported_and_the_next_event_goes(host, server, reply, words):
    server.script = [reply]
    configure(host, server.url + "/SECRET", "header.X-Token = SECRET", on="ModelCallComplete")
    stderr = host.run([call(model="a"), call(model="b")], status=1).stderr
    assert words in stderr and "SECRET" not in stderr
    assert [sent.json["model"] for sent in server.requests] == ["a", "b"]


def test_an_event_that_always_gets_a_500_does_not_block_the_rest(host, server):
    server.default = lambda sent: 500 if b"poison" in sent.body else 200
    configure(host, server.url, on="ModelCallComplete", retry_500_for="300ms")
    host.run([call(model="poison"), call(model="b")], status=1)
    assert len(server.requests) > 2 and [body["model"] for body in server.delivered] == ["b"]


def test_a_huge_reply_is_not_read_to_its_end(host, server):
    server.script = [Reply(200, {"Content-Length": 1 << 40}, b"x" * 200_000)]
    configure(host, server.url).run([call(), call()])
    assert len(server.requests) == 2


def test_requests_time_out_before_the_instance_does(host, server):
    server.default = STALL
    stderr = configure(host, server.url, timeout="1s").run([call()], status=1).stderr
    assert "no answer: Timeout was reached" in stderr


def test_a_dead_server_fails_the_run_without_naming_the_url(host):
    port = free_port()
    configure(host, f"http://me:SECRET@127.0.0.1:{port}/SECRET", timeout="1s")
    stderr = host.run([call()], status=1).stderr
    assert "no answer" in stderr and "SECRET" not in stderr and str(port) not in stderr


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_loopback_skips_the_proxy(host, server, name):
    with WebhookServer() as proxy:
        host.env |= {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        configure(host, server.url.replace("127.0.0.1", name)).run([call()])
    assert (len(server.requests), len(proxy.requests)) == (1, 0)


def test_https_needs_a_trusted_certificate(host):
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=t"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=host.folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(host.folder / "cert.pem", host.folder / "key.pem")
    with WebhookServer(tls=tls) as server:
        assert "certificate" in configure(host, server.url, timeout="1s").run([call()], 1).stderr
        assert server.requests == []
        configure(host, server.url, ca_file="cert.pem").run([call()])
        assert len(server.delivered) == 1


def test_batches_keep_order_through_retries(host, server):
    server.script = [200, 503, 503]
    configure(host, server.url, batch=100).run([call()] * 1050)
    events = [event for batch in server.delivered for event in batch]
    assert [event["seq"] for event in events] == list(range(1, 1051))
    assert len({event["idempotency_key"] for event in events}) == 1050
    assert max(map(len, server.delivered)) == 100


def test_a_refused_batch_fails_only_the_event_at_fault(host, server):
    def answer(sent):
        if len(server.requests) % 3 == 2:
            return 503
        return 400 if b"poison" in sent.body else 200

    server.default = answer
    configure(host, server.url, batch=10, on="ModelCallComplete")
    host.run([call(model="poison" if n == 14 else "m") for n in range(1, 41)], status=1)
    seqs = [event["seq"] for batch in server.delivered for event in batch]
    assert seqs == [seq for seq in range(1, 41) if seq != 14]


def test_a_slack_batch_is_lines_within_slacks_size(host, server):
    configure(host, server.url, text="{seq} {error}", batch=1000).run([tool(error="x" * 99)] * 200)
    assert max(map(len, texts(server))) < 4000
    lines = "\n".join(texts(server)).split("\n")
    assert [int(line.split()[0]) for line in lines] == list(range(1, 201))


def test_slack_folds_a_storm_by_default(host, server):
    server.script = [200] * 20 + [Reply(429, {"Retry-After": "1"})]
    configure(host, server.url, format="slack").run([tool()] * 5000 + [call()])
    assert texts(server)[19:] == [
        "Tool sql failed.",
        "The rate limit held back 4981 more events: 4980 ToolCallComplete, 1 ModelCallComplete "
        "(seq 21 to 5001).",
    ]
    assert server.requests[-1].key == server.requests[-2].key


@pytest.mark.parametrize(("limit", "sent"), [("", 30), ("rate_limit = 20/m", 0)])
def test_a_storm_hides_no_alert_under_the_default_limit(host, server, limit, sent):
    alert = {"type": "BudgetExceeded", "message": "Over budget."}
    configure(host, server.url, limit, format="slack").run([tool()] * 100 + [alert] * 40)
    assert texts(server).count("Over budget.") == sent
    assert f"80 ToolCallComplete, {40 - sent} BudgetExceeded" in texts(server)[-1]


def test_the_summary_counts_every_type_and_batch(host, server):
    configure(host, server.url, batch=5, rate_limit="2 / hour")
    host.run([{"type": f"{n % 50}{'é' * 40}"} for n in range(110)])
    *batches, [summary] = server.delivered
    assert len(batches) == 2 and summary["type"] == "WebhookSummary"
    assert summary["count"] == 110 - sum(map(len, batches))
    counts = re.findall(r"[:,] (\d+) ", summary["message"])
    assert sum(map(int, counts)) == summary["count"] and "of other types" in summary["message"]


def test_a_summary_that_cannot_be_sent_fails_the_run(host, server):
    server.script, server.default = [200], 404
    stderr = configure(host, server.url, rate_limit="1/h").run([call()] * 4, status=1).stderr
    assert "cannot send the summary of 3 events" in stderr


@pytest.mark.parametrize(
    ("url", "line", "words"),
    [
        ("file:///SECRET", "", "ini:7"),
        ("localhost/SECRET", "", "ini:7"),
        ("http://127.0.0.1/SECRET x", "", "ini:7"),
        (None, "header.X-Token = ${TWO_LINES}", "ini:8"),
        (None, "request_timeout = 30s", "four fifths"),
        (None, "rate_limit = 20", "ini:8"),
        (None, "rate_limit = 0/s", "ini:8"),
        (None, "rate_limit = 1/0s", "ini:8"),
        (None, "rate_limit = 5/s\nbody = {}", "summary_body"),
        (None, "batch = 0", "ini:8"),
        (None, "ca_file = missing.pem", "ini:8"),
        (None, "text = {agent_nmae}", "agent_name"),
    ],
)
def test_check_points_at_a_bad_value(host, server, url, line, words):
    host.env["TWO_LINES"] = "SECRET\r\nX-Other: 1"
    stderr = configure(host, url or server.url, line).command("check", status=2).stderr
    assert words in stderr and "SECRET" not in stderr and server.requests == []
