"""The otlp plugin's spans, and what it does with each answer."""

import json
import ssl

import pytest
from harness import call, lines, make_certificate, wait_for
from ledger_tools import NOON, run_end, tool
from otlp_sender import agent, chat, send, span_id, usage
from otlp_wire import encode, export
from relay_tools import accepted, spans_of
from webhook_server import HANG_UP, Reply, WebhookServer


@pytest.fixture
def server():
    with WebhookServer(default=Reply(body=b"")) as server:
        yield server


def exporting(host, server, more=""):
    return host.configure(f"[plugin otlp]\nurl = {server.url}\n{more}")


def received(server, count):
    wait_for(lambda: len(accepted(server)) >= count)
    return accepted(server)


def counted(output, **fields):
    tokens = {"input_tokens": 900, "output_tokens": output}
    return call(id="m1", model="gpt-5", cost_usd=None, usage=tokens, **fields)


def test_a_run_is_a_trace_in_the_conventions(host, server):
    tokens = {"input_tokens": 10, "cache_read_tokens": 200, "cache_write_tokens": 30}
    tokens |= {"output_tokens": 50, "reasoning_tokens": 5, "units": {"audio_seconds": 1.5}}
    common = {"agent_id": "r1", "service": "shop", "ts": NOON, "duration_ms": 1500}
    events = [
        call(model="claude-sonnet-4-5", provider="aws", usage=tokens, labels={"team": "a"}),
        call(model="nobody-lists-it", cost_usd=None, private="SECRET"),
        {"type": "ModelCallFailed", "model": "gpt-5", "error": "RateLimitError: SECRET"},
        {"type": "ToolCallStarted", "input": {"q": "SECRET"}},
        tool(success=False, error="SECRET", tool_use_id="t1"),
        run_end(agent_name="Coder", stop_reason="end_turn"),
    ]
    exporting(host, server).run([event | common for event in events])
    priced, unpriced, failed, searched, run = spans = accepted(server)
    assert server.requests[0].headers["Content-Type"] == "application/x-protobuf"
    assert "SECRET" not in str(spans)
    assert {(span["traceId"], span["service.name"]) for span in spans} == {(run["traceId"], "shop")}
    assert [span.get("parentSpanId") for span in spans] == [run["spanId"]] * 4 + [None]
    assert len({span["spanId"] for span in spans}) == 5
    assert (
        priced.items()
        >= {
            "name": "chat claude-sonnet-4-5",
            "kind": 3,
            "startTimeUnixNano": str(NOON * 10**9 - 1500 * 10**6),
            "endTimeUnixNano": str(NOON * 10**9),
            "gen_ai.provider.name": "aws.bedrock",
            "gen_ai.usage.input_tokens": 240,
            "gen_ai.usage.cache_read.input_tokens": 200,
            "gen_ai.usage.cache_write.input_tokens": 30,
            "gen_ai.usage.output_tokens": 50,
            "gen_ai.usage.reasoning.output_tokens": 5,
            "gen_ai.usage.cost": 0.001,
            "signalbus.usage.audio_seconds": 1.5,
            "signalbus.labels.team": "a",
        }.items()
    )
    assert unpriced["signalbus.cost_source"] == "unpriced" and "gen_ai.usage.cost" not in unpriced
    assert (failed["error.type"], failed["status"]) == ("RateLimitError", {"code": 2})
    assert (searched["name"], searched["error.type"]) == ("execute_tool search", "_OTHER")
    assert (run["name"], run["signalbus.run.cost"]) == ("invoke_agent Coder", 0.001)
    assert run["gen_ai.response.finish_reasons"] == ["end_turn"]
    assert not any(key.startswith("gen_ai.usage") for key in run)


def test_ids_are_the_same_each_time(host, server):
    uuid = "0af76519-16cd-43dd-8448-eb211c80319c"
    events = [call(), call(), call(trace_id=uuid), call(trace_id="x"), call(trace_id="0" * 32)]
    (host.folder / "events").write_bytes(lines(events))
    for _ in range(2):
        exporting(host, server).command("run", "events")
    ids = [(span["traceId"], span["spanId"]) for span in accepted(server)]
    assert ids[:5] == ids[5:] and ids[2][0] == uuid.replace("-", "")
    assert len(dict(ids)) == 5 and all(int(trace, 16) for trace, _ in ids)


def test_a_call_goes_out_once_with_its_final_figures(host, server):
    exporting(host, server).run([counted(1), counted(80)])
    (span,) = accepted(server)
    assert (span["gen_ai.usage.output_tokens"], span["gen_ai.provider.name"]) == (80, "openai")


def test_a_trace_waits_for_its_run_through_restarts(host, server):
    exporting(host, server, "hold = 200ms").start()
    inner = [chat(3, usage(10, 1, 0), parent=2), agent(2, "helper", parent=1)]
    send(host, export([chat(4, usage(20, 1, 0), parent=1), *inner]))
    for end in (host.kill, host.stop):
        host.post([call(id=end.__name__)])
        wait_for(lambda end=end: f'"id":"{end.__name__}"' in str(accepted(server)))
        end()
        host.start()
    assert {span["name"] for span in accepted(server)} == {"chat test-model"}
    server.requests.clear()
    send(host, export([agent(1, "lead")]))
    wait_for(lambda: "invoke_agent lead" in str(accepted(server)))
    host.stop()
    spans = {span["spanId"]: span for span in accepted(server) if "parentSpanId" in span}
    names = {span["spanId"]: span["name"] for span in accepted(server)}
    assert sorted(
        (span["gen_ai.agent.name"], names[span["parentSpanId"]]) for span in spans.values()
    ) == [
        ("helper", "invoke_agent helper"),
        ("helper", "invoke_agent lead"),
        ("lead", "invoke_agent lead"),
    ]
    assert {span["links"][0]["spanId"] for span in spans.values()} == set(map(span_id, (2, 3, 4)))


def test_a_call_whose_run_never_comes_goes_after_run_wait(host, server):
    exporting(host, server, "hold = 0s\nrun_wait = 300ms").start()
    send(host, export([chat(2, usage(10, 1, 0), parent=1)]))
    (span,) = received(server, 1)
    assert "parentSpanId" not in span and "signalbus.run.id" not in span


def test_a_late_amendment_is_no_second_call(host, server):
    exporting(host, server, "hold = 0s").start().post([counted(0)])
    received(server, 1)
    host.post([counted(1000)])
    first, correction = received(server, 2)
    assert (correction["name"], correction["parentSpanId"]) == ("amendment", first["spanId"])
    assert correction["signalbus.cost_change"] == 0.01
    assert not any(key.startswith("gen_ai") for key in correction)


def test_a_filter_sees_the_final_form(host, server):
    dropped = [counted(100) | {"id": "m2"}, counted(5000) | {"id": "m2"}]
    exporting(host, server, "when = usage.output_tokens > 50 and usage.output_tokens < 1000")
    host.run([counted(1), counted(80), *dropped])
    assert [span["gen_ai.usage.output_tokens"] for span in accepted(server)] == [80]


def test_batches_headers_and_the_usual_path(host, server):
    server.url = server.url.removesuffix("/hook")
    exporting(host, server, "batch = 4\ncompression = none\nheader.X-Key = k").run([call()] * 9)
    assert max(len(spans_of(posted)) for posted in server.requests) == 4
    assert len(accepted(server)) == 9
    sent = server.requests[0]
    assert (sent.path, sent.headers["X-Key"]) == ("/v1/traces", "k")
    assert "Content-Encoding" not in sent.headers


@pytest.mark.parametrize("answer", [429, 502, 503, 504, HANG_UP])
def test_what_is_retryable_is_sent_again_as_it_was(host, server, answer):
    server.script = [answer]
    exporting(host, server).run([call(id="held")], status=None)
    first, second = server.requests
    assert first.body == second.body


def test_retry_after_is_obeyed(host, server):
    server.script = [Reply(503, {"Retry-After": "1"})]
    exporting(host, server).run([call()], status=None)
    first, second = server.requests
    assert second.time - first.time >= 0.99


def test_run_gives_up_and_says_so(host, server):
    server.default = 503
    done = exporting(host, server, "timeout = 1s").run([call(id="held")], status=1)
    assert "1 spans were not sent: the server answered 503" in done.stderr


def test_a_partial_success_is_reported_and_not_repeated(host, server):
    server.default = Reply(body=encode({"partialSuccess": {"rejected": 1}}, "response"))
    done = exporting(host, server).run([call(id="a"), call(id="b")], status=1)
    assert len(server.requests) == 1 and "1 spans were rejected" in done.stderr


@pytest.mark.parametrize("status", [400, 413])
def test_a_bad_span_takes_no_other_with_it(host, server, status):
    server.default = lambda posted: status if "chat bad" in str(spans_of(posted)) else 200
    events = [call(id=str(i), model="bad" if i == 5 else "good") for i in range(16)]
    assert "1 spans were rejected" in exporting(host, server).run(events, status=1).stderr
    assert [span["name"] for span in accepted(server)] == ["chat good"] * 15
    assert len({posted.body for posted in server.requests}) == len(server.requests)


def readable(span):
    return span | {"attributes": None, "signalbus.event": json.loads(span["signalbus.event"])}


def test_a_rejected_span_is_set_aside_and_replayed_as_it_was(host, server):
    server.default = 400
    exporting(host, server, "hold = 300ms\nbatch = 1").start()
    failed = tool(success=False, error="KeyError: SECRET", agent_id="r")
    unpriced = call(model="nobody-lists-it", cost_usd=None)
    host.post([call(), unpriced, failed, run_end(), counted(1), counted(80)])
    wait_for(lambda: len(server.requests) == 5)
    host.post([counted(900)])
    wait_for(lambda: len(server.requests) == 6 and host.plugin("otlp")["failed"] == 6)
    assert "signalbus replay otlp" in host.read("stderr")
    rejected = [span for posted in server.requests for span in spans_of(posted)]
    host.stop()
    server.default = 200
    host.start().command("replay", "otlp")
    wait_for(lambda: len(accepted(server)) >= 5)
    host.stop()
    spans = {span["spanId"]: span for span in accepted(server)}
    for span in rejected[:4]:
        assert readable(spans[span["spanId"]]) == readable(span)
    assert spans[rejected[4]["spanId"]]["gen_ai.usage.output_tokens"] == 900


@pytest.mark.parametrize("status", [401, 500])
def test_refused_spans_are_not_retried_but_kept(host, server, status):
    server.script = [status]
    exporting(host, server).start().post([call(model="first")])
    wait_for(lambda: "1 spans were refused, and are kept" in host.read("stderr"))
    host.post([call(model="second")])
    host.drain()
    assert [span["name"] for span in accepted(server)] == ["chat second"]
    host.stop()
    host.start()
    assert received(server, 2)[1]["name"] == "chat first"


def test_too_many_refused_spans_hold_events_back(host, server):
    server.default = 401
    exporting(host, server, "memory = 4KiB\nbatch = 2").start().post([call()] * 50)
    wait_for(lambda: "memory is full" in host.read("stderr"))
    host.stop()
    server.default = 200
    host.start().drain()
    assert len({span["spanId"] for span in received(server, 50)}) == 50


def test_tls_with_a_client_certificate(host):
    make_certificate(host.folder)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=host.folder / "cert.pem")
    context.load_cert_chain(host.folder / "cert.pem", host.folder / "key.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    own = "cert_file = cert.pem\nkey_file = key.pem\n"
    with WebhookServer(tls=context) as server:
        server.url = server.url.replace("127.0.0.1", "localhost")
        exporting(host, server, own + "timeout = 1s").run([call()], status=1)
        assert not server.requests
        exporting(host, server, own + "ca_file = cert.pem").run([call()])
        assert len(accepted(server)) == 1


@pytest.mark.parametrize("text", ['{"type":"ModelCall', json.dumps({"type": "Other", "id": "1"})])
def test_a_span_with_a_broken_event_is_read_by_the_conventions(host, text):
    request = export([chat(1, {"signalbus.event": text}, cost=0.5)])
    assert "Total: $0.5" in host.configure("[plugin cost-logger]").run([request]).stdout


@pytest.mark.parametrize(
    "line", ["batch = 0", "hold = soon", "compression = zip", "memory = 2GiB", "key_file = key.pem"]
)
def test_check_points_at_the_mistake(host, line):
    host.configure(f"[plugin otlp]\nurl = http://localhost\n{line}")
    error = host.command("check", status=2).stderr
    assert "signalbus.ini:7:" in error and line.split()[0] in error
