"""What one span says by itself: its ids, names and labels, and whether it is understood."""

import gzip
import json

import pytest
from amended import final
from otlp_sender import agent, chat, log, of_type, run_requests, send, span, usage
from otlp_wire import attributes, encode, export

KIND = "openinference.span.kind"
LLM = {KIND: "LLM", "llm.model_name": "gpt-5-mini"}
COUNTS = {"llm.token_count.prompt": 100, "llm.token_count.completion": 10}
RAW = {
    "prompt_tokens": 100,
    "completion_tokens": 10,
    "prompt_tokens_details": {"cached_tokens": 60},
}


def found(host, kind, items, sections="", **options):
    return of_type(final(run_requests(host, [export(items, **options)], sections)), kind)


def calls(host, items, sections="", **options):
    return found(host, "ModelCallComplete", items, sections, **options)


def with_reply(reply, counts=COUNTS):
    return span(1, {**LLM, **counts, "output.value": json.dumps(reply)})


@pytest.mark.parametrize("counts", [COUNTS, {}])
def test_a_reply_gives_its_id_and_usage_and_nothing_else(host, counts):
    content = [{"id": "msg_item", "model": "SECRET", "usage": {"prompt_tokens": 7}}]
    message = {"content": content, "id": "lc_run-1", "meta": {"id": "resp_1", "usage": RAW}}
    [call] = calls(host, [with_reply({"generations": [[message]]}, counts)])
    assert (call["response_id"], call["usage"]["cache_read_tokens"]) == ("resp_1", 60)
    assert "SECRET" not in host.read("events.jsonl")


def test_a_usage_that_the_model_wrote_does_not_replace_the_spans(host):
    [call] = calls(host, [with_reply({"usage": {**RAW, "prompt_tokens": 10**6}})])
    assert (call["usage"]["input_tokens"], call["cost_source"]) == (100, "guessed")


@pytest.mark.parametrize("text", ["{", "[" * 500, '{"usage": 3, "id": 4}', "[[]]", "plain"])
def test_a_reply_of_any_other_shape_is_passed_over(host, text):
    [call] = calls(host, [span(1, {**LLM, **COUNTS, "output.value": text})])
    assert (call.get("response_id"), call["usage"]["input_tokens"]) == (None, 100)


def test_a_span_that_only_prepares_a_request_is_no_call(host):
    replied = {**LLM, "llm.output_messages.0.message.role": "assistant"}
    [call] = calls(host, [span(1, LLM), span(2, replied, trace=2)])
    assert (call["span_id"][-1], call["cost_source"]) == ("2", "unpriced")


@pytest.mark.parametrize(
    ("sent", "provider", "source"),
    [
        ("anthropic.messages", "anthropic", "computed"),
        ("strands-agents", None, "computed"),
        ("LangChain", None, "computed"),
        ("openai", None, "computed"),
        ("localhost:4000", None, "computed"),
        ("my.gateway", "my.gateway", "unpriced"),
        ("gateway2", "gateway2", "unpriced"),
    ],
)
def test_the_provider_is_whoever_bills(host, sent, provider, source):
    [call] = calls(host, [chat(1, {"gen_ai.system": sent, **usage(100, 10, read=0)})])
    assert (call.get("provider"), call["cost_source"]) == (provider, source)


@pytest.mark.parametrize(
    ("pairs", "sent", "name"),
    [
        ({KIND: "AGENT"}, "forecaster._execute_core", "forecaster"),
        ({KIND: "CHAIN"}, "forecaster.run_sync", "forecaster"),
        ({KIND: "AGENT"}, "forecaster.on_messages", "forecaster"),
        ({KIND: "CHAIN", "traceloop.entity.name": "forecaster.workflow"}, "span", "forecaster"),
        ({"acme.span.type": "Agent"}, "forecaster", "forecaster"),
        ({"acme.spanType": '"WORKFLOW"'}, "forecaster", "forecaster"),
        ({KIND: "AGENT"}, "support.runbooks", "support.runbooks"),
        ({KIND: "CHAIN"}, "Is it warm in Oslo?.run", ""),
        ({"gen_ai.operation.name": "invoke_agent"}, "invoke_agent forecaster", "forecaster"),
    ],
)
def test_a_run_has_its_own_name(host, pairs, sent, name):
    spans = [chat(2, parent=1), span(1, pairs, name=sent)]
    assert [run["agent_name"] for run in found(host, "AgentRunComplete", spans)] == [name]


def test_graph_nodes_are_no_runs_but_a_graph_inside_one_is(host):
    def chain(number, name, kind="CHAIN", **metadata):
        pairs = {KIND: kind, "metadata": json.dumps(metadata)}
        return span(number, pairs, name=name, parent=number - 1)

    spans = [
        chain(1, "team"),
        chain(2, "agent", "AGENT", langgraph_node="agent"),
        chain(3, "helper", langgraph_node="agent", lc_agent_name="helper"),
        chain(4, "model", langgraph_node="model", lc_agent_name="helper"),
        chat(8, parent=2),
        chat(9, parent=4),
    ]
    runs = {run["agent_name"]: run for run in found(host, "AgentRunComplete", spans)}
    assert {name: run["turns"] for name, run in runs.items()} == {"team": 1, "helper": 1}
    assert runs["helper"]["parent_agent_id"] == runs["team"]["agent_id"]


@pytest.mark.parametrize(("scope", "names"), [("haystack", ["answer"]), ("flask", [])])
def test_a_span_with_no_mark_is_a_run_only_if_a_framework_made_it(host, scope, names):
    spans = [chat(2, parent=1), span(1, name="answer")]
    runs = found(host, "AgentRunComplete", spans, scope=scope)
    assert [run["agent_name"] for run in runs] == names


@pytest.mark.parametrize(
    ("name", "count"), [("ask claude-sonnet-4", 1), ("call_llm", 1), ("ask 2", 0), ("ask ", 0)]
)
def test_an_unknown_operation_is_a_call_if_it_has_the_name_of_one(host, name, count):
    unknown = chat(2, {"gen_ai.operation.name": "ask", **usage(100, 10)}, name=name)
    assert len(calls(host, [agent(1, "other", trace=2), unknown])) == count


@pytest.mark.parametrize("events_first", [False, True])
@pytest.mark.parametrize(("own", "counts"), [({}, (100, 9)), (usage(50, 5), (50, 5))])
def test_a_call_without_counts_takes_the_last_of_its_events(host, own, counts, events_first):
    events = {"events": [{"attributes": attributes(usage(100, output))} for output in (1, 9)]}
    [call] = calls(host, [events | chat(1, own) if events_first else chat(1, own) | events])
    assert (call["usage"]["input_tokens"], call["usage"]["output_tokens"]) == counts


@pytest.mark.parametrize(
    ("inputs", "note"),
    [([100], None), ([100, 100], None), ([7, 100], "counts disagree: input_tokens")],
)
def test_a_reply_in_an_event_is_read_as_its_provider_means_it(host, inputs, note):
    def event(count):
        counts = {"input_tokens": count, "cache_read_input_tokens": 60, "output_tokens": 9}
        reply = {f"usage.{key}": value for key, value in {**counts, "speed": "null"}.items()}
        reply |= {"model": "claude-sonnet-4-5", "id": "msg_1"}
        return {"attributes": attributes({f"response.raw.{key}": reply[key] for key in reply})}

    [call] = calls(host, [span(1, events=[event(count) for count in inputs])])
    assert (call["usage"]["input_tokens"], call["usage"]["cache_read_tokens"]) == (100, 60)
    assert (call["response_id"], call.get("cost_note")) == ("msg_1", note)


def test_a_span_that_names_a_tool_is_a_call_only_if_its_own_name_says_so(host):
    spans = [span(1, {"tool.name": "search"}, name="Tool: search"), span(2, {"tool.name": "make"})]
    assert [one["tool_name"] for one in found(host, "ToolCallComplete", spans)] == ["search"]


def test_a_call_that_is_written_onto_a_frameworks_span_counts(host):
    [call] = calls(host, [span(1, {"traceloop.span.kind": "workflow", **LLM, **COUNTS})])
    assert call["usage"]["input_tokens"] == 100


@pytest.mark.parametrize(("provider", "source"), [("openai", "computed"), ("mistral", "unpriced")])
def test_a_models_name_may_repeat_its_provider(host, provider, source):
    pairs = {"gen_ai.system": provider, "gen_ai.request.model": "openai/gpt-5-mini"}
    [call] = calls(host, [chat(1, {**pairs, **usage(100, 10, read=0)})])
    assert call["cost_source"] == source


def test_labels_come_from_the_span_its_run_and_its_resource(host):
    run = agent(1, "a")
    run["attributes"] += span(1, {"user.id": "ann"})["attributes"]
    spans = [
        chat(2, parent=1),
        chat(3, {"user.id": 7, "team": "search"}, trace=2),
        chat(4, {"user.id": "bob@example.com"}, trace=3),
        run,
    ]
    got = calls(host, spans, "[otlp]\nlabels = team, user=user.id", resource={"team": "shop"})
    assert [call["labels"] for call in got] == [
        {"team": "shop", "user": "ann"},
        {"team": "search", "user": "7"},
        {"team": "shop"},
    ]


def test_labels_come_from_log_records(host):
    record = log("claude_code.api_request", {"input_tokens": 5, "user.id": "ann"})
    [call] = calls(host, [record], "[otlp]\nlabels = user=user.id", signal="logs")
    assert call["labels"] == {"user": "ann"}


def test_codex_fails_once_and_its_warm_up_is_no_call(host):
    def event(kind, pairs):
        return log("codex.sse_event", {"event.kind": f"response.{kind}", "model": "gpt-5", **pairs})

    records = [
        event("completed", {"input_token_count": "900", "output_token_count": "0"}),
        event("failed", {"error.message": "overloaded"}),
        event("completed", {"error.message": "overloaded"}),
    ]
    events = run_requests(host, [export(records, "logs")])
    assert [event["type"] for event in events] == ["ModelCallStarted", "ModelCallFailed"]


def test_a_cache_count_is_read_under_any_prefix(host):
    own = {"acme.usage.cache_input_tokens": 60, "acme.usage.budget_tokens": 9}
    [call] = calls(host, [chat(1, {**usage(100, 10), **own})])
    assert (call["usage"]["cache_read_tokens"], call["cost_source"]) == (60, "computed")


# At $3 a million tokens of input, $6 of cache writes for an hour, and $15 of output.
@pytest.mark.parametrize(
    ("written", "more", "cost"),
    [
        (1000, {"cache_creation.ephemeral_1h_input_tokens": 1000}, 0.009),
        (0, {"compaction.input_tokens": 2000, "compaction.output_tokens": 100}, 0.0135),
    ],
)
def test_the_anthropic_sdks_own_counts_are_billed(host, written, more, cost):
    own = {f"anthropic.usage.{key}": count for key, count in more.items()}
    [call] = calls(host, [chat(1, {**usage(2000, 0, read=0, write=written), **own})])
    assert (call["cost_usd"], call["cost_source"]) == (cost, "computed")


@pytest.mark.parametrize(
    ("name", "model", "more", "cost"),
    [
        (
            "claude_code.api_request",
            "claude-sonnet-4-5",
            {"cache_creation_tokens": 1000, "cache_creation_1h_tokens": 1000},
            0.0105,
        ),
        ("gemini_cli.api_response", "gemini-2.5-flash", {"tool_token_count": 1100}, 0.00088),
        ("codex.sse_event", "gpt-5-mini", {"tool_token_count": 1100}, 0.00045),
    ],
)
def test_the_clis_own_counts_are_billed_as_each_means_them(host, name, model, more, cost):
    counts = {"input_token_count": 1000, "output_token_count": 100, "cache_read_tokens": 0}
    [call] = calls(host, [log(name, {"model": model, **counts, **more})], signal="logs")
    assert (call["cost_usd"], call["cost_source"]) == (cost, "computed")


def test_status_names_a_bounded_number_of_scopes_that_were_not_understood(host):
    strange = span(1, {"acme.model": "gpt-5", "acme.prompt_tokens": 5})
    host.start()
    send(host, export([span(1, {"http.route": "/", "acme.max_tokens": 5})], scope="web"))
    for scope in ["acme\x1b[2J", "acme\x1b[2J", *map(str, range(20))]:
        send(host, export([strange], scope=scope))
    scopes = host.status()["ignored_scopes"]
    assert (len(scopes), scopes[0], scopes[-1]) == (
        17,
        {"scope": "acme?[2J", "items": 2},
        {"scope": "(others)", "items": 5},
    )
    assert "2 from the scope acme?[2J" in host.command("status").stdout


SPANS = export([chat(2, usage(100, 10, read=60), parent=1), span(1, LLM), span(0)])
LOGS = export([log("claude_code.api_request", {"model": "m", "input_tokens": 5})], "logs")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_explain_says_the_same_of_every_form_of_file(host, pack):
    files = {
        "lines": f"{json.dumps(SPANS)}\n{json.dumps(LOGS)}\n".encode(),
        "saved": f"\ufeff{json.dumps(SPANS, indent=2)}\n{json.dumps(LOGS)}".encode(),
        "first": encode(SPANS, "traces"),
        "second": encode(LOGS, "logs"),
    }
    for name, data in files.items():
        (host.folder / name).write_bytes(pack(data))
    said = host.command("explain", "lines").stdout
    assert said == host.command("explain", "saved").stdout
    assert said == host.command("explain", "first", "second").stdout
    for words in [
        'model call of "claude-sonnet-4-5", 40 in, 60 cache read, 0 cache write, 10 out',
        "(gen_ai.operation.name = chat)",
        "only prepares a request",
        "rejected",
        'log record "claude_code.api_request"',
    ]:
        assert words in said


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'\n{"type": "Mine"}', "file:2: it is no OTLP request"),
        (b'{"resourceSpans": [', "file:1: "),
        (encode(SPANS, "traces")[:-9], "file: "),
        (gzip.compress(b"{}")[:-9], "file: its gzip is damaged"),
    ],
    ids=["event", "json", "protobuf", "gzip"],
)
def test_explain_names_what_is_wrong_with_a_file(host, data, cause):
    (host.folder / "file").write_bytes(data)
    assert cause in host.command("explain", "file", status=1).stderr
