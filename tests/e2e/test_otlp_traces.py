"""Each call counts once, and for its own run, however its spans are batched."""

import itertools
import json
import random

import pytest
from otlp_sender import (
    EVENTS_TO_FILE,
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
from otlp_wire import export

TRACE = f"{1:032x}"
RICH, POOR = usage(100, 10, read=60), usage(100, 10)
ERROR = {"code": 2}

# A run whose tool starts another run, while a call of its own is under way. In order of ending.
FAMILY = [
    chat(11, cost=1, parent=10, during=(0, 1)),
    span(10, parent=1, during=(0, 1)),
    chat(21, cost=2, parent=20, during=(2, 3)),
    chat(12, cost=4, parent=1, during=(2, 4)),
    chat(22, cost=8, parent=20, during=(3, 5)),
    span(20, parent=2, during=(2, 5)),
    agent(2, "inner", parent=13, during=(2, 6)),
    tool(13, parent=1, during=(1, 7)),
    agent(1, "outer", during=(0, 8)),
]


def singly(spans):
    return [export([one]) for one in spans]


def totals(events):
    runs = of_type(events, "AgentRunComplete")
    return {run["agent_name"]: (run["total_cost_usd"], run["turns"]) for run in runs}


def cache_reads(events):
    return [call["usage"]["cache_read_tokens"] for call in of_type(events, "ModelCallComplete")]


@pytest.mark.parametrize("counts", list(itertools.permutations([RICH, POOR, {}])))
def test_the_richest_nested_span_of_a_request_wins(host, counts):
    spans = [chat(depth + 1, given, parent=depth) for depth, given in enumerate(counts)]
    events = run_requests(host, [export(spans), export(spans[::-1]), *singly(spans)])
    assert (len(events), cache_reads(events)) == (2, [60])


@pytest.mark.parametrize(("order", "reads"), [(list, 0), (reversed, 60)])
def test_otherwise_the_first_wins(host, order, reads):
    spans = [chat(2, POOR, parent=1), chat(1, RICH)]
    assert cache_reads(run_requests(host, singly(order(spans)))) == [reads]


def test_nested_spans_count_once_across_a_restart(host):
    host.configure(EVENTS_TO_FILE).start()
    send(host, export([chat(2, POOR, parent=1), chat(4, parent=3, status=ERROR)]))
    host.kill()
    send(host.start(), export([chat(1, RICH), chat(3, status=ERROR)]))
    assert len(events_of(host)) == 4


@pytest.mark.parametrize("batch", [singly, lambda spans: [export(spans)]])
def test_spans_that_are_other_calls_all_count(host, batch):
    spans = [
        # A span that retries, and then adds up two calls.
        chat(2, parent=1, status=ERROR),
        chat(3, POOR, cost=1, parent=1),
        chat(4, POOR, cost=2, parent=1),
        chat(1, RICH, cost=3),
        # A call under a tool under a call, and the same span id in another trace.
        chat(7, cost=4, parent=6),
        tool(6, parent=5),
        chat(5, cost=8),
        chat(5, cost=16, trace=2),
    ]
    events = run_requests(host, batch(spans))
    assert [call["cost_usd"] for call in of_type(events, "ModelCallComplete")] == [1, 2, 4, 8, 16]
    assert len(of_type(events, "ModelCallFailed")) == 1


@pytest.mark.parametrize("order", [list, reversed])
def test_a_log_that_repeats_a_span_counts_once(host, order):
    ids = {"traceId": TRACE, "spanId": span_id(2)}
    record = log("gen_ai.client.inference.operation.details", {"gen_ai.usage.cost": 1}, **ids)
    host.configure(EVENTS_TO_FILE).start()
    for request in order([export([record], "logs"), export([chat(2, cost=1, parent=1)])]):
        send(host, request)
    send(host, export([agent(1, "a"), span(3)]))
    events = events_of(host)
    assert (len(events), totals(events)) == (3, {"a": (1, 1)})
    assert host.status()["otlp"] == {"mapped": 2, "ignored": 1, "repeated": 1, "rejected": 0}


def test_a_call_goes_out_before_its_run_and_is_adopted(host):
    events = run_requests(host, singly(FAMILY))
    calls = of_type(events, "ModelCallComplete")
    assert {(call["agent_id"], call["agent_name"]) for call in calls} == {(TRACE, "")}
    assert [sorted(run["adopted_span_ids"]) for run in of_type(events, "AgentRunComplete")] == [
        [span_id(21), span_id(22)],
        [span_id(11), span_id(12), span_id(13)],
    ]


def test_a_call_that_comes_after_its_run_carries_it(host):
    run, *_, call = run_requests(
        host, singly([agent(1, "a"), span(2, parent=1), chat(3, parent=2)])
    )
    assert (call["agent_id"], call["agent_name"]) == (run["agent_id"], "a")


@pytest.mark.parametrize("name", [{}, {"ai.telemetry.functionId": "a"}])
def test_a_call_names_its_run_at_once_only_with_its_agent(host, name):
    call = span(2, {"ai.operationId": "ai.generateText.doGenerate", **name}, parent=1)
    spans = [call, span(1, {"ai.operationId": "ai.generateText", **name})]
    _, call, run = run_requests(host, singly(spans))
    assert (call["agent_id"], call["agent_name"], run["adopted_span_ids"]) == (
        (run["agent_id"], "a", []) if name else (TRACE, "", [span_id(2)])
    )


def test_a_call_that_is_a_whole_trace_has_no_run(host):
    assert [event["agent_id"] for event in run_requests(host, singly([chat(1)]))] == [None, None]


@pytest.mark.parametrize("seed", range(12))
def test_totals_are_the_same_in_any_batches_with_retries(host, seed):
    chance = random.Random(seed)
    cuts = [0, *sorted(chance.sample(range(1, len(FAMILY)), seed % len(FAMILY))), len(FAMILY)]
    requests = []
    for start, end in itertools.pairwise(cuts):
        requests.append(export(chance.sample(FAMILY[start:end], end - start)))
        requests.append(chance.choice(requests))
    events = run_requests(host, requests)
    assert (len(events), totals(events)) == (12, {"inner": (10, 2), "outer": (5, 2)})


def test_the_root_adopts_calls_whose_parents_were_filtered_out(host):
    spans = [chat(3, cost=1, parent=2), chat(5, cost=2, parent=4), agent(1, "root")]
    assert totals(run_requests(host, singly(spans))) == {"root": (3, 2)}


def test_after_a_restart_calls_are_adopted_by_time(host):
    host.configure(EVENTS_TO_FILE).start()
    spans = [one for one in FAMILY if one["spanId"] != span_id(12)]
    send(host, export(spans[:-3]))
    host.kill()
    send(host.start(), export(spans[-3:]))
    events = events_of(host)
    assert totals(events) == {"inner": (10, 2), "outer": (1, 1)}
    assert not any("adopted_span_ids" in event for event in events)


@pytest.mark.parametrize("restart_at", [None, 4])
def test_reports_put_early_calls_under_their_agent(host, restart_at):
    host.configure("[plugin ledger]\nfile = ledger.db").start()
    for number, request in enumerate(singly(FAMILY)):
        if number == restart_at:
            host.kill()
            host.start()
        send(host, request)
    host.drain()
    rows = json.loads(host.command("report", "--by", "agent", "--format", "json").stdout)["rows"]
    assert {row["agent"]: row["cost_usd"] for row in rows} == {"inner": 10, "outer": 5}


def test_spans_that_are_each_others_parents_do_no_harm(host):
    spans = [chat(1, parent=2), chat(2, parent=1), tool(3, parent=3), agent(4, "a", parent=5)]
    events = run_requests(host, [export([*spans, span(5, parent=4)])])
    assert len(events) == 5
