"""Calls that come from a trace before their run is known end up under that run."""

import itertools
import random
from decimal import Decimal

import pytest
from harness import call
from ledger_tools import LEDGER, NOON, grouped, query, run_end, tool
from otlp_sender import send
from test_otlp_captures import NAMES, json_requests, singles, truth


@pytest.fixture
def host(host):
    return host.configure(LEDGER)


def span(trace, name, start, end, parent="step"):
    return {
        "trace_id": trace,
        "span_id": name,
        "parent_span_id": parent,
        "id": f"{trace}-{name}",
        "ts": NOON + end,
        "duration_ms": (end - start) * 1000,
    }


def early_call(trace, name, start, end, cost, **fields):
    return call(**span(trace, name, start, end), agent_id=trace, cost_usd=cost) | fields


def run(trace, name, start, end, adopted=None, **fields):
    listed = {} if adopted is None else {"adopted_span_ids": adopted}
    own = {"agent_id": f"{trace}-{name}", "agent_name": name}
    return run_end(**span(trace, name, start, end), **own, **listed) | fields


def nested(trace, boss_list, helper_list):
    """A boss, whose total includes its helper's. The call `beside` is the boss's own."""
    return [
        early_call(trace, "first", 1, 2, 1),
        early_call(trace, "inner", 2001, 2002, 10),
        early_call(trace, "beside", 2003, 2004, 100),
        run(trace, "Helper", 2000, 2005, helper_list),
        run(trace, "Boss", 0, 4000, boss_list, total_cost_usd=111),
    ]


@pytest.mark.parametrize(
    ("boss_list", "helper_list", "boss", "helper"),
    [
        (["first", "beside"], ["inner"], 101, 10),
        (None, ["inner"], 101, 10),
        (["first", "beside"], None, 101, 10),
        (None, None, 1, 110),
    ],
)
def test_every_order_gives_the_same_owners(host, boss_list, helper_list, boss, helper):
    orders = list(itertools.permutations(range(5)))
    traces = [nested(f"t{n}", boss_list, helper_list) for n in range(len(orders))]
    host.start()
    for step in range(5):
        host.post([events[order[step]] for events, order in zip(traces, orders, strict=True)])
    host.drain()

    assert grouped(host, "agent", "cost_usd") == {"Boss": 120 * boss, "Helper": 120 * helper}
    expected = {f"t{n}-Boss": boss for n in range(120)}
    expected |= {f"t{n}-Helper": helper for n in range(120)}
    assert grouped(host, "run", "cost_usd") == expected
    assert dict(query(host, "SELECT agent_id, cost_usd FROM runs")) == expected


def test_tool_calls_and_failed_calls_are_adopted_too(host):
    failed = early_call("t", "failed", 3, 4, 0, type="ModelCallFailed")
    events = [tool(**span("t", "tool", 1, 2), agent_id="t"), failed, run("t", "A", 0, 9)]
    host.run(events)
    assert grouped(host, "agent,run", "tool_calls") == {("A", "t-A"): 1}
    assert grouped(host, "agent", "failed_calls") == {"A": 1}


def test_a_listed_call_is_adopted_whatever_its_clock_says(host):
    host.run([early_call("t", "skewed", 5000, 5001, 1), run("t", "A", 0, 9, ["skewed"])])
    assert grouped(host, "agent", "cost_usd") == {"A": 1}


def test_one_long_trace_that_arrives_backwards(host):
    events = [run("t", "Boss", 0, 90_000)]
    for n in range(1000):
        events += [early_call("t", f"in{n}", 30 * n + 1, 30 * n + 2, 1)]
        events += [run("t", f"sub{n}", 30 * n, 30 * n + 5, agent_name="Helper")]
        events += [early_call("t", f"between{n}", 30 * n + 7, 30 * n + 8, 2)]
    host.run(events[::-1])
    assert grouped(host, "agent", "cost_usd") == {"Boss": 2000, "Helper": 1000}


def test_calls_without_a_run_have_no_agent(host):
    host.run(
        [
            early_call("t", "after", 20, 21, 1, service="shop"),
            early_call("other", "elsewhere", 1, 2, 2, service="shop"),
            run("t", "A", 0, 9),
        ]
    )
    assert grouped(host, "agent,service", "cost_usd") == {(None, "shop"): 3, ("A", None): 0}


def test_among_parallel_runs_a_call_goes_to_its_parent_or_to_one_that_holds_all_of_it(host):
    events = [
        early_call("t", "child", 4, 5, 1, parent_span_id="Long"),
        early_call("t", "straddling", 1, 5, 2),
        early_call("t", "exact", 3, 6, 4),
        run("t", "Long", 0, 9),
        run("t", "Short", 3, 6),
    ]
    random.Random(1).shuffle(events)
    host.run(events)
    assert grouped(host, "agent", "cost_usd") == {"Long": 3, "Short": 4}


def test_a_traced_run_is_one_run_across_services(host):
    run_id = "00f067aa0ba902b7"
    host.run(
        [
            early_call("t", "remote", 1, 2, 0.25, service="gateway", agent_id=run_id),
            run("t", "A", 0, 9, agent_id=run_id, service="shop", total_cost_usd=9),
        ]
    )
    assert grouped(host, "run", "cost_usd") == {run_id: Decimal("0.25")}
    assert grouped(host, "run", "service") == {run_id: "shop"}
    assert query(host, "SELECT cost_usd FROM runs") == [(0.25,)]


@pytest.mark.parametrize("name", [n for n in NAMES if truth(n)["tools_and_runs_instrumented"]])
def test_captures_sent_span_by_span_across_a_kill_give_the_same_runs(make_host, name):
    whole, split = make_host("whole").configure(LEDGER), make_host("split").configure(LEDGER)
    whole.run(json_requests(name))
    spans = singles(name)
    split.start()
    for number, span_alone in enumerate(spans):
        send(split, span_alone)
        if number == len(spans) // 3:
            split.kill()
            split.start()
    split.drain()
    for column in "cost_usd", "calls", "tool_calls":
        assert grouped(split, "agent,run", column) == grouped(whole, "agent,run", column)
    assert any(agent and calls for agent, calls in grouped(split, "agent", "calls").items())
