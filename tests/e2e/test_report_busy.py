"""Reports on a ledger so large that its summaries are folded, and two threads read it."""

import random
from collections import defaultdict
from decimal import Decimal

import pytest
from harness import Host, call
from ledger_tools import LEDGER, NOON, query, report, run_end, tool
from test_report import key_of, percentile

QUARTER = 900
QUARTERS = 400


def busy_run(pick, number):
    """Its events, each with the agent and the labels that a report must find for it."""
    # Runs crowd into every twentieth quarter, and a few fill the others.
    quarter = number if number < QUARTERS else pick.randrange(0, QUARTERS, 20)
    start, length = NOON + quarter * QUARTER + pick.randrange(800), pick.choice([50] * 9 + [2000])
    agent, labels = pick.choice("ab"), pick.choice([{"team": "red"}, {"team": "blue"}, {}])
    run = {"agent_id": f"run-{number}", "service": "web"}
    events = [tool(ts=start, success=True, **run)]
    for _ in range(pick.choice([0, 1, 1, 2, 2, 2])):
        fields = {"cost_usd": f"{pick.randrange(1, 10**12)}e-12", "model": pick.choice("mn")}
        fields |= {"duration_ms": pick.randrange(1, 9999), "ts": start + pick.randrange(length)}
        events.append(call(agent_name=agent, **fields, **run))
    end = run_end(agent_name=agent, labels=labels, ts=start + length, **run)
    events.append(end | {"total_cost_usd": 3} if len(events) == 1 else end)
    if number % 300 == 7:  # The labels of its first end hold for all that has none.
        events.append(end | {"ts": start + 20 * QUARTER, "labels": {"team": "late"}})
        events.append(tool(ts=start + 20 * QUARTER, success=True, **run))
        labels = labels or {"team": "late"}
    return [(e, {"agent_name": agent, "labels": e.get("labels") or labels}) for e in events]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    pick = random.Random(8)
    told = [entry for number in range(2400) for entry in busy_run(pick, number)]
    host = Host(tmp_path_factory.mktemp("busy")).configure(LEDGER)
    host.run(sorted((event for event, _ in told), key=lambda event: event["ts"]))
    assert query(host, "SELECT sum(is_folded) FROM summary")[0][0] >= 15
    query(host, f"DELETE FROM summary WHERE start_ns / {QUARTER * 10**9} % 7 = 0")
    return host, [{"model": None} | event | found for event, found in told]


def spend_of(entries):
    return sum(Decimal(e.get("cost_usd") or e.get("total_cost_usd", 0)) for e in entries)


def spend(row):
    return row["cost_usd"] + (row.get("own_total_usd") or 0)


FILTERS = {
    "true": lambda e: True,
    'labels.team == "red"': lambda e: e["labels"].get("team") == "red",
    'model == "m" or labels.team == "late"': lambda e: (
        e["model"] == "m" or e["labels"].get("team") == "late"
    ),
    'agent_name == "a" and not duration_ms > 5000': lambda e: (
        e["agent_name"] == "a" and e.get("duration_ms", 0) <= 5000
    ),
}


@pytest.mark.parametrize("where", FILTERS)
@pytest.mark.parametrize("by", ["service", "day,agent", "labels.team,week"])
def test_rows_match_a_plain_calculation(busy, by, where):
    host, entries = busy
    zone, names = "Asia/Kathmandu", by.split(",")
    groups = defaultdict(list)
    for entry in filter(FILTERS[where], entries):
        groups[tuple(key_of(entry, name, zone) for name in names)].append(entry)
    rows = report(host, "--by", by, "--where", where, "--timezone", zone)["rows"]
    assert len(rows) == len(groups)
    for row in rows:
        group = groups[tuple(row[name] for name in names)]
        calls = [entry for entry in group if entry["model"]]
        assert (row["calls"], spend(row)) == (len(calls), spend_of(group))
        assert row["tool_calls"] == sum("success" in entry for entry in group)
        for percent in (50, 95, 99) if calls else ():
            assert row[f"p{percent}_ms"] == percentile(calls, percent)


@pytest.mark.parametrize("where", FILTERS)
def test_the_dearest_runs_match_a_plain_calculation(busy, where):
    host, entries = busy
    runs = defaultdict(list)
    for entry in filter(FILTERS[where], entries):
        runs[entry["agent_id"]].append(entry)
    found = report(host, "--by", "run", "--top", "500", "--where", where)
    dearest = sorted(map(spend_of, runs.values()), reverse=True)[:500]
    assert [spend(row) for row in found["rows"]] == dearest
    assert all(spend(row) == spend_of(runs[row["run"]]) for row in found["rows"])
    assert found["rows_omitted"] == len(runs) - len(dearest)
