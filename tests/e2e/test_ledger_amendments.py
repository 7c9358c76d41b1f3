"""Amendments, run labels and parents in the ledger and its reports."""

from decimal import Decimal

import pytest
from harness import call
from ledger_tools import LEDGER, NOON, grouped, query, report, run_end, tool
from test_recompute import MILLION, mine, priced


def amend(host, *events):
    host.post(events)
    host.drain()


def test_a_label_on_a_run_holds_for_what_has_none(host):
    host.configure(LEDGER).run(
        [
            call(ts=NOON, agent_id="r", cost_usd=1),
            call(ts=NOON, agent_id="r", cost_usd=2, labels={"user": "ann"}),
            call(ts=NOON, agent_id="r", cost_usd=4, labels={"team": "ads"}),
            call(ts=NOON, agent_id="r", cost_usd=8, service="another"),
            call(ts=NOON, cost_usd=16),
            tool(ts=NOON, agent_id="r"),
            run_end(ts=NOON + 7200, agent_id="r", labels={"team": "search", "user": "bob"}),
            run_end(ts=NOON, labels={"team": "of no run"}),
        ]
    )
    assert grouped(host, "labels.team,labels.user", "cost_usd") == {
        ("search", "bob"): 1,
        ("search", "ann"): 2,
        ("ads", "bob"): 4,
        (None, None): 24,
        ("of no run", None): 0,
    }
    assert grouped(host, "labels.team", "tool_calls", "--until", NOON + 1)["search"] == 1


def test_a_run_knows_its_parent(host):
    host.configure(LEDGER).run(
        [run_end(agent_id="0123", parent_agent_id="0456"), run_end(agent_id="0456")]
    )
    assert dict(query(host, "SELECT agent_id, parent_agent_id FROM runs")) == {
        "0123": "0456",
        "0456": None,
    }


@pytest.mark.parametrize(
    ("more", "cost"),
    [
        ({}, 3),
        ({"usage": MILLION | {"output_tokens": 1_000_000}}, 6),
        ({"cost_usd": 7}, 7),
    ],
)
def test_a_correction_and_a_later_amendment_agree(host, more, cost):
    host.configure(priced(30)).start()
    amend(host, mine(id="c", agent_id="r"))
    host.configure(priced(3)).command("reload")
    assert len(report(host, "--recompute")["changes"]) == 1
    amend(host, mine(id="c", agent_id="r", agent_name="Coder", **more))
    assert grouped(host, "agent", "cost_usd") == {"Coder": cost}
    assert report(host, "--recompute")["changes"] == []


def test_a_replay_brings_back_no_earlier_form(host):
    host.configure(priced(1)).start()
    for output in 1, 2, 3:
        amend(host, mine(id="c", usage={"output_tokens": output * 100_000}))
    host.command("replay", "ledger", "--since", "2020-01-01")
    host.drain()
    assert grouped(host, "model", "cost_usd") == {"mine": Decimal("0.3")}


def test_a_call_leaves_a_filtered_ledger(host):
    host.configure(LEDGER + 'when = agent_name != "Free"\n').start()
    amend(host, *(call(id=run, ts=NOON, agent_id=run, cost_usd=1) for run in "ab"))
    amend(host, run_end(ts=NOON, agent_id="b", agent_name="Paid", labels={"team": "x"}))
    amend(host, call(id="a", ts=NOON, agent_id="a", cost_usd=1, agent_name="Free"))
    assert query(host, "SELECT id, labels FROM model_calls") == [("b", '{"team":"x"}')]
    assert grouped(host, "agent", "calls") == {"Paid": 1}
