"""Calls and runs that overlap, as those of real applications do, in every order of arrival."""

import pytest
from amended import final
from otlp_outcome import in_every_order, outcome
from otlp_sender import EVENTS_TO_FILE, agent, chat, of_type, run_requests, span, tool, usage
from otlp_wire import export

COUNTS = usage(100, 10, read=60)
HAIKU = {"gen_ai.request.model": "claude-haiku-4-5"}


def reply_id(name):
    return {"gen_ai.response.id": f"msg_{name}_ORDER"}


def outputs_of(calls):
    return sorted((call["usage"] or {}).get("output_tokens", 0) for call in calls)


@pytest.mark.parametrize("has_ids", [False, True])
def test_equal_calls_in_parallel_are_as_many_as_were_made(host, has_ids):
    reports = []
    for number, (start, end) in enumerate([(0, 5), (1, 4), (2, 3)], 1):
        inner = COUNTS | (reply_id(number) if has_ids else {})
        reports.append(("framework", chat(number, COUNTS, during=(start, end))))
        reports.append(
            ("client", chat(10 + number, inner, parent=number, during=(start + 0.1, end - 0.1)))
        )
    for calls, _, _ in in_every_order(host, reports):
        assert len(calls) == 3


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (usage(9000, 200), usage(100, 10) | HAIKU),
        (usage(9000, 200) | reply_id("a"), usage(100, 10) | reply_id("b")),
        (usage(100, 10), usage(9000, 200)),
    ],
)
def test_a_call_that_is_made_during_another_is_no_part_of_it(host, outer, inner):
    reports = [("app", chat(1, outer)), ("guard", chat(2, inner, parent=1))]
    for calls, _, _ in in_every_order(host, reports):
        assert outputs_of(calls) == [10, 200]


def test_an_exact_sum_gives_way_to_its_calls_whatever_it_names(host):
    reports = [
        ("app", chat(1, usage(300, 30) | {"gen_ai.request.model": "smart"})),
        ("client", chat(2, usage(100, 10) | HAIKU, parent=1)),
        ("client", chat(3, usage(200, 20), parent=1)),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert outputs_of(calls) == [10, 20]


def test_a_call_that_hands_over_is_not_the_next_agents(host):
    spans = [chat(1, COUNTS), agent(2, "next", parent=1), chat(3, COUNTS, parent=2)]
    for calls, _, _ in in_every_order(host, [("adk", item) for item in spans]):
        assert len(calls) == 2


@pytest.mark.parametrize("parent", [0, 1])
def test_a_report_without_counts_does_not_join_two_calls(host, parent):
    reports = [
        ("a", chat(1, during=(0, 5))),
        ("b", chat(2, usage(100, 10), parent=parent, during=(0, 2))),
        ("c", chat(3, usage(200, 20), parent=parent, during=(3, 5))),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert outputs_of(calls) == [10, 20]


def test_a_report_without_counts_takes_no_call_from_the_middle_of_its_time(host):
    reports = [("a", chat(1, during=(0, 8))), ("b", chat(2, COUNTS, trace=2, during=(1, 2)))]
    for calls, _, _ in in_every_order(host, reports):
        assert outputs_of(calls) == [0, 10]


@pytest.mark.parametrize(
    ("opening_s", "parent", "count"), [(0.04, 1, 1), (0.04, 9, 2), (0.9, 1, 2)]
)
def test_a_streams_span_may_end_before_its_request_starts(host, opening_s, parent, count):
    reports = [
        ("framework", chat(2, COUNTS, parent=parent, during=(0, opening_s))),
        ("client", chat(3, COUNTS, parent=1, during=(1, 3))),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert len(calls) == count


def test_libraries_that_came_and_went_leave_room_for_others(host):
    earlier = [export([chat(n, usage(n, n), trace=n)], scope=f"old-{n}") for n in range(1, 13)]
    copies = [export([chat(1, COUNTS, trace=n)], scope=f"new-{n}") for n in (21, 22)]
    calls, _, _ = outcome(host, *earlier, *copies)
    assert len(calls) == len(earlier) + 1


def test_the_tools_of_two_mcp_servers_are_two(host):
    reports = [
        (server, tool(number, {"gen_ai.tool.name": f"mcp__{server}__search"}))
        for number, server in enumerate(["web", "docs"], 1)
    ]
    for _, tools, _ in in_every_order(host, reports):
        assert len(tools) == 2


def test_two_libraries_do_not_share_out_the_calls_of_one_run(host):
    reports = []
    for trace, (scope, margins) in enumerate([("a", (0, 0.01)), ("b", (0.01, 0))], 1):
        reports.append((scope, agent(1, "shop", trace=trace, during=(0, 9))))
        for n, margin in enumerate(margins, 2):
            during = (n + margin, n + 1 - margin)
            reports.append((scope, chat(n, usage(n, n), parent=1, trace=trace, during=during)))
    for _, _, runs in in_every_order(host, reports):
        assert [run["turns"] for run in runs] == [2]


def test_a_graph_in_a_tool_is_one_sub_agent(host):
    graph = {
        "traceloop.span.kind": "task",
        "traceloop.entity.name": "helper",
        "traceloop.association.properties.lc_agent_name": "helper",
        "traceloop.association.properties.langgraph_node": "tools",
    }
    spans = [
        agent(1, "boss"),
        tool(2, parent=1),
        agent(3, "helper", parent=2),
        span(4, graph, parent=2),
        chat(5, COUNTS, parent=4),
    ]
    for [call], _, runs in in_every_order(host, [("tracer", item) for item in spans]):
        ids = {run["agent_name"]: run["agent_id"] for run in runs}
        assert len(runs) == 2
        assert (call["agent_id"], call["parent_agent_id"]) == (ids["helper"], ids["boss"])


WRAPPED = [
    chat(4, COUNTS, parent=3),
    agent(3, "shop", parent=2),
    span(2, {"openinference.span.kind": "CHAIN", "user.id": "ann"}, parent=1),
    span(1, {"openinference.span.kind": "CHAIN", "user.id": "bob", "team": "web"}),
]


@pytest.mark.parametrize("order", [1, -1])
def test_the_labels_of_its_wrappers_hold_for_a_run_and_its_calls(host, order):
    sections = "[otlp]\nlabels = team, user=user.id\n[transform t]\nmask = emails\n"
    events = final(run_requests(host, [export([item]) for item in WRAPPED[::order]], sections))
    ended = of_type(events, "ModelCallComplete") + of_type(events, "AgentRunComplete")
    assert [event["labels"] for event in ended] == [{"user": "ann", "team": "web"}] * 2


def test_an_archive_does_not_bring_back_a_parent_that_was_withdrawn(host):
    def run(name, **fields):
        ids = {"id": name, "agent_id": name, "trace_id": "t", "span_id": name, "library": "x"}
        return {"type": "AgentRunComplete", "ts": 1790000000, "agent_name": name, **ids, **fields}

    def amendment(was, now):
        names = {"id": f"{was['id']}.1", "amends": was["id"], "revision": 1}
        return {"type": "Amendment", **names, "was": was, "now": now}

    outer = run("outer")
    inner = run("inner", parent_span_id="outer")
    adopted = inner | {"parent_agent_id": "outer", "root_agent_id": "outer"}
    archive = [outer, adopted, amendment(outer, None), amendment(adopted, inner)]
    host.configure(EVENTS_TO_FILE).run(archive)
    [left] = final(host.read_json("events.jsonl"))
    assert (left["id"], left.get("parent_agent_id")) == ("inner", None)


def test_a_call_that_starts_after_its_parent_has_ended_is_no_part_of_it(host):
    reports = [
        ("tracer", chat(1, usage(9000, 200), during=(0, 1))),
        ("tracer", chat(2, usage(100, 10), parent=1, during=(2, 3))),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert outputs_of(calls) == [10, 200]
