"""What spans and log records become: dialects, tokens, privacy and the settings of [otlp]."""

import json

import pytest
from otlp_sender import (
    EVENTS_TO_FILE,
    JSON,
    PROTOBUF,
    START_NS,
    agent,
    chat,
    events_of,
    log,
    of_type,
    run_requests,
    send,
    span,
    span_id,
    tool,
    usage,
)
from otlp_wire import attributes, export

BUCKETS = ["input", "cache_read", "cache_write", "output", "reasoning"]
FAILED = {"code": 2, "message": "ann@example.com asked for SECRET"}


def buckets(call):
    return [call["usage"][name + "_tokens"] for name in BUCKETS]


def only_call(host, request, sections=""):
    (call,) = of_type(run_requests(host, [request], sections), "ModelCallComplete")
    return call


def test_a_span_becomes_a_start_and_an_end(host):
    more = {**usage(10, 5, read=0), "gen_ai.response.finish_reasons": ["tool_calls"]}
    request = export([chat(2, more, parent=1, during=(1, 3.5))], resource={"team": "search"})
    started, ended = run_requests(host, [request])
    assert (started["type"], started["ts"]) == ("ModelCallStarted", "2026-09-21T14:13:21.000Z")
    assert (ended["type"], ended["ts"]) == ("ModelCallComplete", "2026-09-21T14:13:23.500Z")
    assert (ended["duration_ms"], ended["stop_reason"]) == (2500, "tool_use")
    assert ended["total_tokens"] == 15
    for event in (started, ended):
        assert (event["service"], event["labels"]) == ("shop", {"team": "search"})
        assert (event["span_id"], event["parent_span_id"]) == (span_id(2), span_id(1))
        assert (event["model"], event["trace_id"]) == ("claude-sonnet-4-5", f"{1:032x}")


@pytest.mark.parametrize(
    ("counts", "expected", "cost", "source"),
    [
        (usage(130213, 0, 128955, 1253), [5, 128955, 1253, 0, 0], 0.04340025, "computed"),
        (usage(5, 0, 128955, 1253), [5, 128955, 1253, 0, 0], 0.04340025, "guessed"),
        (usage(300, 0, 40, 25), [235, 40, 25, 0, 0], 0.00081075, "computed"),
        (usage("1000", 10.0, "0"), [1000, 0, 0, 10, 0], 0.00315, "computed"),
        (usage(1000, 10), [1000, 0, 0, 10, 0], 0.00315, "guessed"),
        (usage(1000, -10, 0), [1000, 0, 0, 0, 0], 0.003, "guessed"),
        (usage(1000, 2**62, "many"), [1000, 0, 0, 0, 0], 0.003, "guessed"),
    ],
)
def test_tokens_and_their_cost(host, counts, expected, cost, source):
    call = only_call(host, export([chat(1, counts)]))
    assert (buckets(call), call["cost_usd"], call["cost_source"]) == (expected, cost, source)


@pytest.mark.parametrize("counts", [{}, usage(0, 0, 0)])
def test_missing_usage_is_unpriced(host, counts):
    call = only_call(host, export([chat(1, counts)]))
    assert (call["usage"], call["cost_usd"], call["cost_source"]) == (None, None, "unpriced")


@pytest.mark.parametrize(
    ("setting", "scope", "uncached"),
    [
        ("", "mine", 235),
        ("", "@traceloop/instrumentation-anthropic", 300),
        ("cached_tokens.shop = separate", "mine", 300),
        ("cached_tokens.mine = separate", "mine", 300),
        ("cached_tokens.other = separate", "mine", 235),
        ("cached_tokens.shop = included", "@traceloop/instrumentation-anthropic", 235),
    ],
)
def test_the_cache_convention_of_a_source_can_be_set(host, setting, scope, uncached):
    request = export(
        [chat(1, {**usage(300, 1, 40, 25), "gen_ai.system": "Anthropic"})], scope=scope
    )
    call = only_call(host, request, f"[otlp]\n{setting}\n")
    assert (call["usage"]["input_tokens"], call["provider"]) == (uncached, "anthropic")


def test_a_call_that_failed_after_using_tokens_is_paid_for(host):
    call = only_call(host, export([chat(1, usage(1000, 10, 0), status=FAILED)]))
    assert (call["cost_usd"], call["stop_reason"]) == (0.00315, "error")


def test_embeddings_and_spans_without_an_operation_count(host):
    model = {"gen_ai.request.model": "text-embedding-3-small", "gen_ai.usage.input_tokens": 1000}
    model["gen_ai.provider.name"] = "openai"
    spans = [
        span(1, {**model, "gen_ai.operation.name": "embeddings"}),
        span(2, model),
        span(3, {**model, "gen_ai.operation.name": "invoke_workflow"}),
    ]
    calls = of_type(run_requests(host, [export(spans)]), "ModelCallComplete")
    assert [call["cost_source"] for call in calls] == ["computed", "guessed"]


def test_claude_code_logs(host):
    session = {"session.id": "s1", "model": "claude-sonnet-4-5", "duration_ms": "1500"}
    counts = {"input_tokens": "13", "output_tokens": 67, "cache_read_tokens": 5}
    paid = {**session, **counts, "cache_creation_tokens": 7, "cost_usd": 0.25}
    records = [
        log("api_request", {**paid, "event.sequence": 1}),
        log("api_request", {**paid, "event.sequence": 2}),
        log("api_error", {**session, "error": "SECRET", "status_code": "529"}),
        log("tool_result", {**session, "tool_name": "Bash", "success": "false"}),
        log("user_prompt", {**session, "prompt": "SECRET"}),
    ]
    logs = export(records, "logs", "com.anthropic.claude_code.events")
    spans = export([chat(1, usage(13, 67))], scope="com.anthropic.claude_code.tracing")
    events = run_requests(host, [logs, spans, logs, export(records, "logs", "a.web.server")])

    first, second = of_type(events, "ModelCallComplete")
    assert (buckets(first), first["cost_usd"]) == (buckets(second), 0.25)
    assert (buckets(first), first["duration_ms"]) == ([13, 5, 7, 67, 0], 1500)
    assert (first["agent_id"], first["agent_name"]) == ("s1", "claude-code")
    assert [call["error"] for call in of_type(events, "ModelCallFailed")] == ["error (HTTP 529)"]
    assert [(t["tool_name"], t["success"]) for t in of_type(events, "ToolCallComplete")] == [
        ("Bash", False)
    ]


def test_codex_logs(host):
    base = {"conversation.id": "c1", "model": "gpt-5-mini", "event.kind": "response.completed"}
    counts = {"input_token_count": "100", "output_token_count": "30", "cached_token_count": 60}
    when = {"timeUnixNano": "0", "observedTimeUnixNano": str(START_NS), "eventName": "event a.rs:1"}
    records = [
        log("codex.sse_event", base, **when),
        log("codex.sse_event", {**base, **counts, "reasoning_token_count": 20}, **when),
        log("codex.api_request", {**base, "http.response.status_code": 200}, **when),
        log("codex.api_request", {**base, "error.message": "SECRET"}, **when),
        log("codex.tool_result", {"tool_name": "shell", "call_id": "t", "success": "true"}, **when),
    ]
    events = run_requests(host, [export(records, "logs")])
    (call,) = of_type(events, "ModelCallComplete")
    assert (buckets(call), call["ts"]) == ([40, 60, 0, 30, 20], "2026-09-21T14:13:20.000Z")
    assert len(of_type(events, "ModelCallFailed")) == 1
    assert [(t["tool_use_id"], t["success"]) for t in of_type(events, "ToolCallComplete")] == [
        ("t", True)
    ]


def test_gemini_logs(host):
    counts = {"input_token_count": 100, "output_token_count": 30, "thoughts_token_count": 50}
    response = {"model": "gemini-2.5-pro", "cached_content_token_count": 60, **counts}
    records = [
        log("gemini_cli.api_response", response),
        log("gen_ai.client.inference.operation.details", usage(100, 30)),
        log("gemini_cli.api_error", {"error_type": "QuotaError", "status_code": 429}),
        log("gemini_cli.tool_call", {"function_name": "ls", "success": False}),
        log("gemini_cli.agent.finish", {"agent_id": "a", "agent_name": "scout", "turn_count": 4}),
    ]
    events = run_requests(host, [export(records, "logs", "gemini-cli")])
    assert [buckets(call) for call in of_type(events, "ModelCallComplete")] == [[40, 60, 0, 80, 50]]
    assert of_type(events, "ModelCallFailed")[0]["error"] == "QuotaError (HTTP 429)"
    assert of_type(events, "ToolCallComplete")[0]["success"] is False
    (run,) = of_type(events, "AgentRunComplete")
    assert (run["agent_id"], run["agent_name"], run["turns"]) == ("a", "scout", 4)


@pytest.mark.parametrize("headers", [PROTOBUF, JSON])
def test_prompts_and_addresses_never_reach_the_disk(host, headers):
    private = {
        "gen_ai.input.messages": "SECRET",
        "gen_ai.tool.call.arguments": '{"q": "SECRET"}',
        "gen_ai.tool.call.result": "SECRET",
        "gen_ai.response.finish_reasons": ["the SECRET was said"],
        "user.email": "ann@example.com",
        "error.type": "no SECRET for ann@example.com",
    }
    raised = {"exception.type": "TimeoutError", "exception.message": "SECRET"}
    thrown = {"status": FAILED, "events": [{"name": "exception", "attributes": attributes(raised)}]}
    spans = [chat(2, private, **thrown), tool(3, private, **thrown), agent(1, "a", **thrown)]
    spans += [chat(4, {**private, **usage(1, 1)})]
    host.configure(EVENTS_TO_FILE).start()
    send(host, export(spans, resource={"team": "ann@example.com"}), headers)
    send(host, export([log("codex.tool_result", private)], "logs"), headers)

    errors = [event["error"] for event in events_of(host) if "error" in event]
    assert errors == ["TimeoutError", "TimeoutError", "error"]
    stored = b"".join(path.read_bytes() for path in host.folder.rglob("*") if path.is_file())
    assert b"SECRET" not in stored and b"example.com" not in stored


def test_tool_arguments_are_kept_on_request(host):
    arguments = ['{"city":\n "Oslo"}', 'ls "a', "[1]"]
    spans = [tool(i + 1, {"gen_ai.tool.call.arguments": text}) for i, text in enumerate(arguments)]
    events = run_requests(host, [export(spans)], "[otlp]\ntool_arguments = true\n")
    inputs = [event["input"] for event in of_type(events, "ToolCallStarted")]
    assert inputs == [{"city": "Oslo"}, 'ls "a', [1]]


def test_labels_are_chosen_and_change_on_reload(host):
    resource = {"deployment.environment": "old", "deployment.environment.name": "prod"}
    resource |= {"k8s.namespace.name": "ai", "shard": 7}
    host.configure(EVENTS_TO_FILE).start()
    send(host, export([chat(1)], resource=resource))
    host.configure(EVENTS_TO_FILE + "[otlp]\nlabels = ns = k8s.namespace.name,\xa0shard, absent\n")
    host.command("reload")
    send(host, export([chat(2)], resource=resource))
    labels = [call["labels"] for call in of_type(events_of(host), "ModelCallComplete")]
    assert labels == [{"environment": "prod"}, {"ns": "ai", "shard": "7"}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("label = team", '"labels"'),
        ("labels = team owner", "with commas between"),
        ("labels = a=", "LABEL=ATTRIBUTE"),
        ("labels = user.email", "never kept"),
        ("labels = " + ",".join(f"a{i}" for i in range(17)), "limit of 16"),
        ("cached_tokens.shop = yes", "separate"),
    ],
)
def test_bad_settings_are_explained(host, line, message):
    stderr = host.configure(f"[otlp]\n{line}\n").command("check", status=2).stderr
    assert "signalbus.ini:6:" in stderr and "[otlp]" in stderr and message in stderr


def test_names_are_mended_and_cut(host):
    host.configure(EVENTS_TO_FILE).start()
    names = ["a\udcffb", "x" + "é" * 200]
    send(host, export([tool(i + 1, {"gen_ai.tool.name": name}) for i, name in enumerate(names)]))
    host.drain()
    written = (host.folder / "events.jsonl").read_bytes().decode().splitlines()
    assert [json.loads(line)["tool_name"] for line in written[::2]] == ["a\ufffdb", names[1][:128]]
