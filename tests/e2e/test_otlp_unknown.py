"""The rules that read a producer whose dialect is not known, and where each one stops."""

import json

import pytest
from otlp_outcome import in_every_order, outcome
from otlp_sender import START_NS, agent, chat, span, tool, usage
from otlp_wire import attributes, export

MODEL = {"acme.model": "gpt-5-mini"}
LOOSE = {"acme.input_tokens": 100, "acme.outputTokens": 10, "acme.cached_tokens": 60}
COUNTS = usage(100, 10, read=60)


def counts_of(call):
    return [call["usage"][f"{name}_tokens"] for name in ("input", "cache_read", "output")]


@pytest.mark.parametrize(
    ("pairs", "name", "is_call"),
    [
        ({"acme.span_kind": "LLM"}, "work", True),
        ({"gen_ai.operation.name": "llm"}, "work", True),
        ({}, "createChatCompletion", True),
        ({}, "save_invoice", False),
    ],
)
def test_counts_under_any_prefix_need_some_sign_of_a_call(host, pairs, name, is_call):
    calls, _, _ = outcome(host, export([span(1, MODEL | LOOSE | pairs, name=name)]))
    assert [counts_of(call) for call in calls] == [[40, 60, 10]] * is_call


def test_counts_under_another_prefix_do_not_add_to_known_ones(host):
    [call], _, _ = outcome(host, export([chat(1, COUNTS | {"acme.total.input_tokens": 900})]))
    assert (counts_of(call), call["cost_source"]) == ([40, 60, 10], "computed")


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ('{"messages": [{"model": "no"}], "model": "gpt-5-mini"}', "gpt-5-mini"),
        ("{'temperature': 0, 'model': 'gpt-5-mini'}", "gpt-5-mini"),
        ("""{'messages': ["say 'model': 'my secret plan'"]}""", ""),
    ],
)
def test_a_call_that_names_no_model_has_that_of_its_settings(host, settings, model):
    pairs = {"openinference.span.kind": "GUARDRAIL", "llm.invocation_parameters": settings}
    [call], _, _ = outcome(host, export([span(1, pairs | COUNTS)]))
    assert call["model"] == model


@pytest.mark.parametrize(
    "provider", ["unknown", "Custom", "openai-compatible", "10.0.0.1", "https://gateway/v1"]
)
def test_a_placeholder_or_an_address_is_no_provider(host, provider):
    [call], _, _ = outcome(host, export([chat(1, COUNTS | {"gen_ai.provider.name": provider})]))
    assert (call.get("provider"), call["cost_source"]) == (None, "computed")


@pytest.mark.parametrize("envelope", [{"finishReason": "stop"}, {}])
def test_a_usage_stands_alone_only_in_what_is_plainly_a_reply(host, envelope):
    counts = {"inputTokens": 100, "cachedContentTokens": 60, "outputTokens": 6}
    counts |= {"thoughtsTokens": 4, "totalTokens": 110, "inputCharacters": 7, "outputCharacters": 9}
    reply = json.dumps({"usage": counts, **envelope})
    [call], _, _ = outcome(host, export([chat(1, {"acme.output": reply})]))
    if envelope:
        assert (counts_of(call), call["cost_source"]) == ([40, 60, 10], "computed")
    else:
        assert call["cost_note"] == "no usage"


@pytest.mark.parametrize(
    ("pairs", "sent", "name"),
    [
        ({"acme.span.type": "tool.v2"}, "search", "search"),
        ({"acme.spanKind": "tool_call"}, "tool: 'search'", "search"),
        ({"acme.tool_name": "search"}, "tool.execute", "search"),
        ({"acme.span.type": "tool"}, "step 2: search", "step 2: search"),
    ],
)
def test_a_tool_has_its_own_name(host, pairs, sent, name):
    _, tools, _ = outcome(host, export([span(1, pairs, name=sent)]))
    assert [found["tool_name"] for found in tools] == [name]


@pytest.mark.parametrize(
    ("agent_name", "span_name", "runs"),
    [
        ("shop", "run_agent_step shop", ["shop"]),
        ("shop", "invoke_agent shop step_1", ["shop"]),
        ("NotesMiddleware.before_agent", "invoke_agent", ["shop"]),
        ("step_planner", "invoke_agent step_planner", ["shop", "step_planner"]),
    ],
)
def test_a_step_that_says_it_is_an_agent_is_no_run(host, agent_name, span_name, runs):
    inner = {**agent(2, agent_name, parent=1), "name": span_name}
    _, _, found = outcome(host, export([chat(3, COUNTS, parent=2), inner, agent(1, "shop")]))
    assert sorted(run["agent_name"] for run in found) == runs


def test_a_search_for_documents_is_no_embedding(host):
    pairs = {"gen_ai.operation.name": "embeddings"}
    named = span(2, pairs | {"gen_ai.request.model": "text-embedding-3-small"})
    calls, _, _ = outcome(host, export([span(1, pairs), named]))
    assert [call["model"] for call in calls] == ["text-embedding-3-small"]


@pytest.mark.parametrize("call_count", [0, 1, 2])
def test_an_agents_total_stands_for_its_calls_only_if_they_have_no_spans(host, call_count):
    times = max(call_count, 1)
    pairs = {"acme.agent.name": "support", "acme.model": "claude-sonnet-4-5"}
    total = span(1, pairs | usage(100 * times, 10 * times, read=60 * times), name="agent.run")
    inner = [chat(3 + number, COUNTS, parent=2) for number in range(call_count)]
    reports = [("acme", item) for item in (total, span(2, parent=1), *inner)]
    for calls, _, runs in in_every_order(host, reports):
        assert [counts_of(call) for call in calls] == [[40, 60, 10]] * times
        assert [(run["agent_name"], run["turns"]) for run in runs] == [("support", times)]


def test_a_report_without_counts_is_the_call_that_another_library_saw_in_its_time(host):
    reports = [
        ("framework", agent(1, "support", during=(0, 9))),
        ("framework", chat(2, parent=1, during=(1, 3))),
        ("client", chat(3, COUNTS, trace=2, during=(1.1, 2.9))),
        ("client", chat(4, COUNTS, trace=3, during=(5, 6))),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert sorted((call["agent_name"], call["cost_source"]) for call in calls) == [
            ("", "computed"),
            ("support", "computed"),
        ]


def test_two_libraries_give_one_run_and_one_of_each_tool_call(host):
    def trace(number, margin):
        return [
            agent(1, "support", trace=number, during=(0 + margin, 9 - margin)),
            chat(2, COUNTS, parent=1, trace=number, during=(1 + margin, 2 - margin)),
        ]

    reports = [("outer", item) for item in trace(1, 0)]
    reports += [("inner", item) for item in trace(2, 0.01)]
    reports.append(("outer", tool(3, {"gen_ai.tool.name": "mcp__web__search"}, parent=1)))
    reports.append(("server", tool(3, trace=3, during=(0.01, 0.99))))
    for calls, tools, runs in in_every_order(host, reports):
        [run] = runs
        assert [event["agent_id"] for event in calls + tools] == [run["agent_id"]] * 2
        assert tools[0]["tool_name"] == "mcp__web__search"


@pytest.mark.parametrize(
    ("scope", "other", "count"),
    [
        ("second", tool(9, during=(0.1, 0.95)), 3),
        ("first", tool(9, during=(0.1, 0.95)), 4),
        ("second", tool(9, during=(0.1, 0.8)), 4),
        ("second", tool(9, {"gen_ai.tool.name": "fetch"}), 4),
        ("second", tool(9, status={"code": 2}), 4),
    ],
)
def test_tool_calls_that_may_differ_are_never_merged(host, scope, other, count):
    parallel = export([tool(number) for number in (1, 2, 3)], scope="first")
    _, tools, _ = outcome(host, parallel, export([other], scope=scope))
    assert len(tools) == count


def test_tool_calls_find_each_other_whenever_they_end(host):
    starts = [number * 1.03 for number in range(40)]
    outer = [tool(1, trace=n + 1, during=(at, at + 0.5)) for n, at in enumerate(starts)]
    inner = [tool(2, trace=n + 1, during=(at, at + 0.41)) for n, at in enumerate(starts)]
    _, tools, _ = outcome(host, export(outer, scope="outer"), export(inner, scope="inner"))
    assert len(tools) == len(starts)


@pytest.mark.parametrize(("output", "note"), [(1, "missing count: output_tokens"), (50, None)])
def test_claude_cannot_ask_for_a_tool_in_one_token(host, output, note):
    pairs = usage(100, output, read=60) | {"gen_ai.response.finish_reasons": "tool_call"}
    [call], _, _ = outcome(host, export([chat(1, pairs)]))
    assert call.get("cost_note") == note


def test_a_port_to_javascript_has_the_faults_of_its_library(host):
    pairs = {"openinference.span.kind": "AGENT", "llm.model_name": "claude-sonnet-4-5"}
    scope = "@arizeai/openinference-instrumentation-claude-agent-sdk"
    [call], _, _ = outcome(host, export([span(1, pairs | COUNTS)], scope=scope))
    assert call["cost_note"] == "doubtful count: calls"


@pytest.mark.parametrize(("scope", "count"), [("cline", 1), ("other", 0)])
def test_a_log_records_body_may_be_its_name_and_is_never_shown(host, scope, count):
    pairs = attributes({"model": "gpt-5-mini", "tokensIn": 40, "tokensOut": 10, "ulid": "task"})
    records = [
        {"timeUnixNano": str(START_NS), "body": {"stringValue": body}, "attributes": pairs}
        for body in ("task.tokens", "SECRET")
    ]
    request = export(records, "logs", scope=scope)
    calls, _, _ = outcome(host, request)
    assert len(calls) == count
    (host.folder / "logs.json").write_text(json.dumps(request))
    assert "SECRET" not in host.command("explain", "logs.json").stdout + host.read("events.jsonl")


@pytest.mark.parametrize("parent", [0, 1])
def test_the_start_and_the_end_of_a_stream_are_one_call(host, parent):
    during = {2: (0, 1), 3: (2, 2), 4: (3, 4), 5: (5, 5)}
    reports = [
        (
            "logfire",
            chat(number, COUNTS if start == end else {}, parent=parent, during=(start, end)),
        )
        for number, (start, end) in during.items()
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert [call["cost_source"] for call in calls] == ["computed"] * 2


def test_a_call_without_counts_is_not_the_start_of_the_next(host):
    calls, _, _ = outcome(
        host, export([chat(2, parent=1), chat(3, COUNTS, parent=1, during=(1, 2))])
    )
    assert len(calls) == 2


def test_the_providers_own_client_knows_the_provider(host):
    own = {"gen_ai.provider.name": "anthropic", "anthropic.request.id": "req_ORDER"}
    reports = [
        ("framework", chat(1, COUNTS | {"gen_ai.provider.name": "aws.bedrock"})),
        ("client", chat(2, COUNTS | own, parent=1)),
    ]
    for [call], _, _ in in_every_order(host, reports):
        assert (call["provider"], call["cost_usd"]) == ("anthropic", 0.000288)


def test_a_bare_type_is_a_mark_only_if_more_agrees(host):
    counts = {"prompt_tokens_used": 100, "completion_tokens_used": 10, "cached_tokens_used": 60}
    spans = [
        span(2, {"type": "generation", "model_name": "gpt-5-mini", **counts}, parent=1),
        span(3, {"type": "tool"}, parent=1, name="Tool search"),
        span(4, {"type": "tool"}, parent=1, name="sell hammer"),
        span(5, {"type": "generation"}, parent=1, status={"code": 2}),
        span(1, {"type": "agent"}, name="Agent support"),
    ]
    [call], [found], [run] = outcome(host, export(spans))
    assert (counts_of(call), found["tool_name"]) == ([40, 60, 10], "search")
    assert (run["agent_name"], run["turns"]) == ("support", 1)


def test_of_counts_under_other_prefixes_the_usage_wins_and_a_limit_is_none(host):
    pairs = {"acme.limit.output_tokens": 4000, "acme.session.input_tokens": 9000}
    pairs |= {"acme.usage.input_tokens": 100, "acme.output_tokens": 10}
    [call], _, _ = outcome(host, export([span(1, MODEL | pairs, name="llm")]))
    assert counts_of(call) == [100, 0, 10]


@pytest.mark.parametrize("key", ["gen_ai.usage", "llm.usage", "acme.token_usage"])
def test_a_usage_may_be_text(host, key):
    text = json.dumps({"prompt_tokens": 100, "completion_tokens": 10})
    [call], _, _ = outcome(host, export([chat(1, {key: text})]))
    assert counts_of(call) == [100, 0, 10]


ROLE = "Market Research Analyst for the Nordic Region"
AGENT_KIND = {"openinference.span.kind": "AGENT"}


@pytest.mark.parametrize(
    ("pairs", "sent", "name"),
    [
        ({}, "agent_run [triage]", "triage"),
        (AGENT_KIND, "invoke_agent triage", "triage"),
        (AGENT_KIND, "Flow_efdb453b-da84-4e29-becc-4622dbbb5bbc.kickoff", "Flow"),
        (AGENT_KIND | {"graph.node.id": ROLE}, f"{ROLE}._execute_core", ROLE),
        (AGENT_KIND, f"{ROLE}._execute_core", ""),
    ],
)
def test_a_run_takes_its_name_from_its_span(host, pairs, sent, name):
    _, _, [run] = outcome(host, export([chat(2, COUNTS, parent=1), span(1, pairs, name=sent)]))
    assert (run["agent_name"] or "") == name


def test_the_span_that_gathers_parallel_tools_is_no_tool(host):
    _, tools, _ = outcome(host, export([tool(1), tool(2, {"gen_ai.tool.name": "(merged tools)"})]))
    assert [found["tool_name"] for found in tools] == ["search"]


@pytest.mark.parametrize(("reason", "source"), [(None, "guessed"), ("length", "computed")])
def test_an_abandoned_stream_of_claudes_has_only_its_first_count(host, reason, source):
    pairs = usage(100, 1, read=60) | ({"gen_ai.response.finish_reasons": reason} if reason else {})
    [call], _, _ = outcome(host, export([chat(1, pairs)]))
    assert call["cost_source"] == source


@pytest.mark.parametrize(("scope", "success"), [("langsmith", False), ("other", True)])
def test_an_exception_outweighs_a_status_that_was_set_too_early(host, scope, success):
    raised = {"name": "exception", "attributes": attributes({"exception.type": "Exception"})}
    spans = [tool(1, status={"code": 1}, events=[raised])]
    _, [found], _ = outcome(host, export(spans, scope=scope))
    assert found["success"] == success
