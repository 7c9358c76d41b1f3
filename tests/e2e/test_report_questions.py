"""`report --where`, `--compare` and `--run`, and what a report says of amounts it is unsure of."""

import csv
import io
import random
import re
from collections import Counter
from decimal import Decimal

import pytest
from harness import Host, call
from ledger_tools import DAY, LEDGER, NOON, grouped, query, report, run_end, tool, total

TUESDAY = ("--since", "2026-12-01", "--until", "2026-12-01")


@pytest.fixture
def host(host):
    return host.configure(LEDGER)


def random_run(pick, number):
    """Its events, each with the agent and the team that a report must find for it."""
    run = f"{pick.getrandbits(64):016x}" if number % 2 else f"run-{number}"
    agent, team = pick.choice("abc"), pick.choice(["red", "blue", None])
    start, length = NOON + pick.randrange(DAY), pick.choice([5, 3000, 20000])
    events = []
    for _ in range(pick.randrange(6)):
        own_team = pick.choice(["green", None, None])
        fields = {
            "agent_id": run,
            "ts": start + pick.randrange(length),
            "service": "web",
            "labels": {"team": own_team} if own_team else {},
            "duration_ms": pick.randrange(1, 999),
        }
        event = tool(success=pick.random() < 0.7, **fields)
        if pick.random() < 0.7:
            cost = f"{pick.randrange(1, 10**12)}e-12"
            event = call(model=pick.choice(["m1", "m2"]), cost_usd=cost, **fields)
            event |= {"agent_name": pick.choice([agent, ""]), "provider": pick.choice("pq")}
        events.append((event, agent, own_team or team))
    end = run_end(agent_id=run, agent_name=agent, service="web", ts=start + length)
    end |= {"labels": {"team": team} if team else {}, "total_cost_usd": number + 1}
    return [*events, (end, agent, team)]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A ledger of runs that cross quarters, and its entries as a report must see them."""
    pick = random.Random(5)
    told = [entry for number in range(300) for entry in random_run(pick, number)]
    host = Host(tmp_path_factory.mktemp("runs")).configure(LEDGER)
    host.run(sorted((event for event, _, _ in told), key=lambda event: event["ts"]))
    query(host, "DELETE FROM summary WHERE start_ns / 900000000000 % 3 = 0")
    with_calls = {event["agent_id"] for event, _, _ in told if "model" in event}
    entries = []
    for event, agent, team in told:
        own_total = 0 if event["agent_id"] in with_calls else event.get("total_cost_usd", 0)
        spend = Decimal(event.get("cost_usd", own_total))
        entries.append(
            event | {"agent": agent, "labels.team": team, "run": event["agent_id"], "spend": spend}
        )
    return host, entries


def spend(row, side=""):
    return row[f"{side}cost_usd"] + (row.get(f"{side}own_total_usd") or 0)


def spends(entries, by):
    sums = Counter()
    for entry in entries:
        sums[entry[by]] += entry["spend"]
    return sums


FILTERS = {
    "true": lambda e: True,
    'model == "m1" or type == "ToolCallComplete"': lambda e: (
        e.get("model") == "m1" or "success" in e
    ),
    'agent_name != "a" and labels.team ~ "re*"': lambda e: (
        e["agent"] != "a" and e["labels.team"] == "red"
    ),
    "not labels.team": lambda e: e["labels.team"] is None,
    'provider == "p" and cost_source == "reported"': lambda e: e.get("provider") == "p",
    'cost_usd > 0.5 and labels.team == "blue"': lambda e: (
        "model" in e and e["spend"] > 0.5 and e["labels.team"] == "blue"
    ),
    'success == false and agent_name == "b"': lambda e: (
        e.get("success") is False and e["agent"] == "b"
    ),
    'agent_id ~ "run-1*" and not duration_ms < 500': lambda e: (
        e["run"].startswith("run-1") and e.get("duration_ms", 0) >= 500
    ),
}


@pytest.mark.parametrize("where", FILTERS)
def test_filtered_rows_match_a_plain_calculation(runs, where):
    host, entries = runs
    passed = list(filter(FILTERS[where], entries))
    assert passed
    for by in ("agent", "labels.team", "run"):
        rows = report(host, "--by", by, "--where", where)["rows"]
        assert {row[by]: spend(row) for row in rows} == spends(passed, by)
        assert sum(row["tool_calls"] for row in rows) == sum("success" in e for e in passed)
    top = report(host, "--by", "run", "--top", "7", "--where", where)
    assert [spend(row) for row in top["rows"]] == [
        s for _, s in spends(passed, "run").most_common(7)
    ]
    assert top["rows_omitted"] == len(spends(passed, "run")) - 7
    assert sum(map(spend, [*top["rows"], top["rows_rest"]])) == spend(top["total"])


def test_by_provider_and_cost_source(runs):
    host, entries = runs
    calls = [entry for entry in entries if "model" in entry]
    assert grouped(host, "provider", "cost_usd") == spends(calls, "provider")
    assert grouped(host, "cost_source", "calls") == {"reported": len(calls)}


def test_a_comparison_matches_a_plain_calculation(runs):
    host, entries = runs
    midnight = NOON + DAY // 2
    before = spends((e for e in entries if e["ts"] < midnight), "labels.team")
    now = spends((e for e in entries if e["ts"] >= midnight), "labels.team")
    wednesday = ("--since", "2026-12-02", "--until", "2026-12-02")
    found = report(host, "--compare", "--by", "labels.team", *wednesday)
    assert {row["labels.team"]: row["change_usd"] for row in found["rows"]} == {
        team: now[team] - before[team] for team in now | before
    }
    assert found["change_usd"] == now.total() - before.total()


def test_each_run_is_listed_whole(runs):
    host, entries = runs
    for row in report(host, "--by", "run", "--top", "40")["rows"][::5]:
        own = [entry for entry in entries if entry["run"] == row["run"]]
        steps = report(host, "--run", row["run"])["steps"]
        assert len(steps) == len(own) and steps[-1]["running_cost_usd"] == spend(row)
        started_ms = min(e["ts"] * 1000 - e.get("duration_ms", 0) for e in own)
        assert row["lasted_ms"] == max(e["ts"] for e in own) * 1000 - started_ms


def test_a_comparison_puts_the_cause_before_the_dearest(host):
    days = [call(ts=NOON - back * DAY, agent_name="nightly", cost_usd=50) for back in (0, 1)]
    runaway = call(ts=NOON, agent_name="runaway", cost_usd=45)
    host.run([*days, runaway, call(ts=NOON - DAY, agent_name="gone", cost_usd=5)])
    rows = report(host, "--compare", *TUESDAY)["agents"]
    assert [(row["agent"], row["change_usd"]) for row in rows] == [
        ("runaway", 45),
        ("nightly", 0),
        ("gone", -5),
    ]
    text = host.command("report", "--compare", "--by", "agent", "--top", "2", *TUESDAY).stdout
    assert re.search(r"runaway +\+\$45.00.*\ngone +-\$5.00.*\nThe rest +\$0.00 +\$50.00", text)
    sheet = host.command("report", "--compare", "--format", "csv", *TUESDAY).stdout
    assert [row["change_usd"] for row in csv.DictReader(io.StringIO(sheet))][::2] == [
        "45.00",
        "-5.00",
    ]


@pytest.mark.parametrize(
    ("since", "until", "before"),
    [
        ("2026-03", "2026-03", ("2026-01-31T23:00", "2026-02-28T23:00")),
        ("2026-03-30", "2026-03-30", ("2026-03-28T23:00", "2026-03-29T22:00")),
        ("2026-12", "2026-12-10T06:00", ("2026-10-31T23:00", "2026-11-10T05:00")),
        ("2026-12-08", "2026-12-08T06:00", ("2026-12-06T23:00", "2026-12-07T05:00")),
        ("2026-12-08T05:00", "2026-12-08T07:00", ("2026-12-08T02:00", "2026-12-08T04:00")),
    ],
)
def test_the_period_before_follows_the_calendar(runs, since, until, before):
    span = ("--since", since, "--until", until, "--timezone", "Europe/Berlin")
    found = report(runs[0], "--compare", *span)
    assert (found["before_since"][:16], found["before_until"][:16]) == before


def test_a_run_with_sub_agents_failures_and_repeats(host):
    main, child = {"agent_id": "main-1234"}, {"agent_id": "child"}
    host.run(
        [
            call(ts=NOON, agent_name="boss", cost_usd=1, **main),
            tool(ts=NOON + 1, success=False, **main),
            tool(ts=NOON + 2, success=True, **main),
            {"type": "ModelCallFailed", "model": "m", "ts": NOON + 3, **main},
            call(ts=NOON + 1000, agent_name="helper", cost_usd=2, **child),
            run_end(ts=NOON + 1001, agent_id="leaf", parent_agent_id="child", total_cost_usd=4),
            call(ts=NOON + 1002, agent_id="stranger", cost_usd=100),
            run_end(ts=NOON + 2000, agent_name="helper", parent_agent_id="main-1234", **child),
            run_end(ts=NOON + 3000, agent_name="boss", parent_agent_id="leaf", **main),
        ]
    )
    found = report(host, "--run", "main-1")
    columns = ("step", "depth", "failed", "repeats", "running_cost_usd")
    assert [tuple(step[name] for name in columns) for step in found["steps"]] == [
        ("call", 0, 0, 0, 1),
        ("tool", 0, 1, 0, 1),
        ("tool", 0, 0, 1, 1),
        ("call", 0, 1, 0, 1),
        ("call", 1, 0, 0, 3),
        ("sub-agent", 2, 0, 0, 7),
        ("sub-agent", 1, 0, 0, 7),
        ("end", 0, 0, 0, 7),
    ]
    assert (found["agent"], found["sub_agents"], found["has_ended"]) == ("boss", 2, True)
    assert "$7.00, of which $1.00 outside its 2" in host.command("report", "--run", "ma").stdout
    assert host.command("report", "--run", "ma", "--format", "csv").stdout.count("\n") == 9


def test_a_sub_agent_that_is_still_running_is_in_its_parents_run(host):
    host.run(
        [
            call(ts=NOON, agent_id="main", cost_usd=1),
            tool(ts=NOON + 1, agent_id="child", success=True),
            call(ts=NOON + 1000, agent_id="child", parent_agent_id="main", cost_usd=2),
            call(ts=NOON + 1001, agent_id="leaf", parent_agent_id="child", cost_usd=4),
        ]
    )
    steps = report(host, "--run", "main")["steps"]
    found = [(step["depth"], step["running_cost_usd"]) for step in steps]
    assert found == [(0, 1), (1, 1), (1, 3), (2, 7)]
    assert report(host, "--run", "child")["parent_run"] == "main"


def test_a_total_is_not_counted_when_its_calls_are_before_the_span(host):
    host.run(
        [
            call(ts=NOON - DAY // 2 - 9, agent_id="r"),
            run_end(ts=NOON - 9000, agent_id="r", total_cost_usd=3),
        ]
    )
    assert [step["running_cost_usd"] for step in report(host, "--run", "r", *TUESDAY)["steps"]] == [
        0
    ]


def test_a_whole_id_wins_and_an_ambiguous_one_is_refused(host):
    ids = [("job-1", "a"), ("job-10", "a"), ("job-2", "a"), ("job-2", "b")]
    host.run([call(agent_id=run, service=service, ts=NOON) for run, service in ids])
    assert report(host, "--run", "job-1")["run"] == "job-1"
    assert report(host, "--run", "job-2", "--service", "b")["service"] == "b"
    assert "job-2 in the service b" in host.command("report", "--run", "job-2", status=1).stderr
    assert "no run's id starts with" in host.command("report", "--run", "x", status=1).stderr
    assert "--since" in host.command("report", "--run", "job-1", "--since", "1h", status=1).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--where", "error"], 'does not keep the field "error"'),
        (["--where", "extra.model == 1"], 'does not keep the field "extra.model"'),
        (["--where", 'modle == "x"'], 'did you mean "model"'),
        (["--where", 'agent == "x"'], 'did you mean "agent_name"'),
        (["--where", 'team == "x"'], "labels.team"),
        (["--by", "team"], "labels.team"),
        (["--where", "model =="], "--where: column 9"),
        (["--where", "true", "--where", "true"], "twice"),
        (["--where", "true", "--recompute"], "no --where"),
        (["--compare"], "needs --since"),
        (["--compare", "--since", "7d", "--by", "day"], "leave day out"),
        (["--run", "x", "--by", "model"], "no --by"),
    ],
)
def test_a_question_without_an_answer_is_refused(host, options, words):
    assert words in host.command("report", *options, status=2).stderr


def test_a_total_without_calls_shows_in_every_table(host):
    team = {"labels": {"team": "red"}}
    host.run([run_end(agent_id="r", total_cost_usd=500, **team), call(cost_usd=1)])
    assert grouped(host, "labels.team", "own_total_usd") == {"red": 500, None: None}
    assert (total(host)["cost_usd"], total(host)["own_total_usd"]) == (1, 500)
    assert re.search(r"red +\$0.00 +\$500.00", host.command("report", "--by", "labels.team").stdout)
    done = host.command("report", "--by", "labels.team", "--format", "csv")
    assert ",500.00," in done.stdout and "1 run with a total but no model calls" in done.stderr


def test_no_amount_that_is_partly_unknown_looks_exact(host):
    unknown = {"type": "ModelCallComplete", "model": "mine", "agent_name": "partly"}
    doubtful = {"input_tokens": 1_000_000, "output_tokens": 0, "strange_tokens": 5}
    guessed = {"type": "ModelCallComplete", "model": "gpt-4o", "usage": doubtful}
    host.run([call(agent_name="partly", cost_usd=1), unknown, guessed | {"agent_name": "guess"}])
    text = host.command("report", "--by", "agent").stdout
    assert re.search(r"guess +~\$2.50 +\$2.50 .*\npartly +>\$1.00 .*\nTotal +>~\$3.50", text)
    assert "no usage was sent" in text and "no price for model" not in text
    assert (total(host)["guessed_cost_usd"], total(host)["no_usage_calls"]) == (Decimal("2.5"), 1)


def test_a_misspelt_label_gets_a_hint(runs):
    for options in (["--by", "labels.Team"], ["--where", 'labels.Team == "red"']):
        assert 'label "Team"; did you mean "team"?' in runs[0].command("report", *options).stdout
    assert "No entry has" not in runs[0].command("report", "--by", "labels.team").stdout


def test_a_partial_period_is_marked(host):
    host.run([call(ts=NOON + days * DAY) for days in (0, 7, 14)])
    partial = grouped(host, "week", "partial_period", "--until", "2026-12-16")
    assert partial == {"2026-11-30": 1, "2026-12-07": 0, "2026-12-14": 1}
    assert "2026-11-30 (partial)" in host.command("report", "--by", "week").stdout


def test_sums_beyond_64_bits_and_many_durations_are_exact(host):
    calls = [call(ts=NOON, cost_usd=900, duration_ms=i % 100 + 1) for i in range(40_000)]
    host.run(calls)
    found = total(host)
    assert (found["cost_usd"], found["p50_ms"], found["p99_ms"]) == (36_000_000, 50, 99)
