"""Budgets and agents that are still running, or that have sub-agents."""

import pytest
from otlp_sender import START_NS, agent, chat, send
from test_budget import alerts, configure, spend
from test_budget_daemon import ask, settle, spent

THEN = {"at": START_NS // 10**9}
TRACE = f"{1:032x}"


def export(host, *spans, service="support"):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]}
    scopes = [{"scope": {"name": "test"}, "spans": list(spans)}]
    send(host, {"resourceSpans": [{"resource": resource, "scopeSpans": scopes}]})


def run_calls(host, costs, trace=1):
    for n, cost in enumerate(costs):
        export(host, chat(10 + n, cost=cost, parent=1, trace=trace, during=(n, n + 1)))


def end_run(host, name, trace=1):
    export(host, agent(1, name, trace=trace, during=(0, 9)))


def run_ids(host):
    """By name, of the runs that have ended."""
    host.drain()
    ends = [event for event in host.read_json("runs") if event["type"] == "AgentRunComplete"]
    return {end["agent_name"]: end["agent_id"] for end in ends}


def configure_by_run(host):
    configure(host, limit=10, by="run", warn_at="none")
    with open(host.ini, "a") as ini:
        ini.write("[plugin jsonl]\nfile = runs\non = AgentRunComplete\n")
    return host


def test_spend_with_no_agent_yet_counts_against_who_asks_from_there_and_then_moves(host):
    configure(host, limit=10, by="agent").start()
    run_calls(host, [4.5, 4.5, 4.5])
    [budget] = ask(host, agent="forecaster", service="support", **THEN)["budgets"]
    assert (budget["allowed"], budget["spent_usd"], budget["provisional_usd"]) == (
        False,
        13.5,
        13.5,
    )
    assert spent(host, agent="forecaster", trace_id=TRACE, **THEN) == 13.5
    assert spent(host, agent="forecaster", trace_id=TRACE, service="support", **THEN) == 13.5
    assert spent(host, agent="support", service="support", **THEN) == 13.5
    assert spent(host, agent="forecaster", service="shop", trace_id="other", **THEN) == 0

    host.kill()
    end_run(host.start(), "forecaster")
    assert spent(host, agent="forecaster", trace_id=TRACE, service="support", **THEN) == 13.5
    assert spent(host, agent="writer", trace_id=TRACE, service="support", **THEN) == 0
    settle(host)
    assert alerts(host, "type", "key") == [
        ("BudgetWarning", "support"),
        ("BudgetExceeded", "support"),
    ]
    assert "service support, whose agent is not known yet, has" in alerts(host)[1]["message"]


def test_an_early_alert_stands_for_one_agent_only(host):
    configure(host, limit=10, by="agent", warn_at="none").start()
    for trace, name in enumerate(["first", "second"], 1):
        run_calls(host, [6.0, 6.0], trace)
        end_run(host, name, trace)
    settle(host)
    assert alerts(host, "key") == [("support",), ("second",)]


def test_an_alert_for_several_agents_together_hides_no_later_one(host):
    configure(host, limit=10, by="agent", warn_at="none").start()
    run_calls(host, [6.0], 1)
    run_calls(host, [6.0], 2)
    end_run(host, "first", 1)
    end_run(host, "second", 2)
    run_calls(host, [6.0], 3)
    end_run(host, "first", 3)
    settle(host)
    assert alerts(host, "key", "spent_usd") == [("support", 12), ("first", 12)]


def test_a_running_trace_is_its_runs_spend(host):
    configure_by_run(host).start()
    run_calls(host, [6.0, 6.0])
    for asker in {"run": "mine", "trace_id": TRACE}, {"trace_id": TRACE}, {"run": TRACE}:
        assert spent(host, **asker) == 12
    assert spent(host, run="another", service="support") == 0
    end_run(host, "forecaster")
    assert spent(host, run=run_ids(host)["forecaster"], trace_id=TRACE) == 12
    assert spent(host, run=TRACE) == 0
    settle(host)
    assert alerts(host, "key") == [(TRACE,)]


def test_a_runs_budget_covers_its_sub_agents(host):
    above = {"parent_agent_id": "middle", "root_agent_id": "top"}
    configure(host, limit=10, by="run", warn_at="none").start()
    host.post(
        [
            spend(5, agent_id="top"),
            spend(3, agent_id="middle", parent_agent_id="top", root_agent_id="top"),
            spend(2, agent_id="leaf", **above),
        ]
    )
    assert [spent(host, run=run) for run in ("top", "middle", "leaf")] == [10, 5, 2]
    answer = ask(host, run="leaf", **above)
    assert [budget["key"] for budget in answer["budgets"] if not budget["allowed"]] == ["top"]
    settle(host)
    assert alerts(host, "key") == [("top",)]


def test_a_traced_sub_agent_counts_for_its_parent(host):
    configure_by_run(host).start()
    export(host, chat(10, cost=6.0, parent=1))
    export(host, chat(11, cost=3.0, parent=2, during=(2, 3)))
    export(host, agent(2, "helper", parent=1, during=(2, 4)))
    export(host, agent(1, "boss", during=(0, 9)))
    sums = {name: spent(host, run=run, trace_id=TRACE) for name, run in run_ids(host).items()}
    assert sums == {"boss": 9, "helper": 3}


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_sub_agent_that_has_ended_counts_for_its_running_parent(host, is_whole):
    configure_by_run(host).start()
    export(host, chat(10, cost=3.0, parent=1))
    helper = [chat(11, cost=6.0, parent=2), agent(2, "helper", parent=1)]
    for spans in [helper] if is_whole else [helper[:1], helper[1:]]:
        export(host, *spans)
    assert spent(host, trace_id=TRACE) == spent(host, run="mine", trace_id=TRACE) == 9
    export(host, chat(12, cost=2.0, parent=1))
    settle(host)
    assert alerts(host, "key", "spent_usd") == [(TRACE, 11)]
    end_run(host, "boss")
    assert spent(host, run=run_ids(host)["boss"], trace_id=TRACE) == 11
    assert spent(host, trace_id=TRACE) == 0


def test_a_sub_agent_that_has_ended_counts_for_the_label_to_come(host):
    configure(host, limit=10, by="labels.team").start()
    export(host, chat(10, cost=3.0, parent=1))
    export(host, chat(11, cost=6.0, parent=2), agent(2, "helper", parent=1))
    assert spent(host, **{"labels.team": "search"}, trace_id=TRACE, **THEN) == 9


def test_runs_that_follow_each_other_in_a_trace_have_their_own_limits(host):
    configure_by_run(host).start()
    for number in 2, 3:
        export(host, chat(10 + number, cost=6.0, parent=number))
        assert spent(host, trace_id=TRACE) == 6
        export(host, agent(number, "worker", parent=1))


@pytest.mark.parametrize(
    ("rule", "ids"),
    [
        ({"by": "labels.team"}, True),
        ({"by": "labels.team"}, False),
        ({"when": 'labels.team == "search"'}, True),
    ],
)
def test_a_label_on_a_run_holds_for_its_calls(host, rule, ids):
    calls = [spend(6, agent_id="r", **({"id": str(n)} if ids else {})) for n in range(2)]
    end = {"type": "AgentRunComplete", "agent_id": "r", "labels": {"team": "search"}}
    end["ts"] = "2026-01-16T00:30:00Z"
    configure(host, limit=10, warn_at="none", **rule).start().post(calls)
    host.post([end])
    assert spent(host, at="2026-01-15", **{"labels.team": "search"}) == 12
    settle(host)
    assert alerts(host, "key", "spent_usd")[-1] == ("" if "when" in rule else "search", 12)
