"""The figures of `signalbus report`, and how it finds its ledger."""

import math
import random
import time
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from zoneinfo import ZoneInfo

import pytest
from harness import Host, call
from ledger_tools import DAY, LEDGER, NOON, grouped, query, report, run_end, tool, total

SPRING = 1_772_755_200  # 2026-03-06; many zones change their clocks in the next 35 days.


@pytest.fixture
def host(host):
    return host.configure(LEDGER)


@pytest.fixture(scope="module")
def spring(tmp_path_factory):
    """A ledger of random calls, and those calls."""
    pick = random.Random(3)
    calls = [
        call(
            ts=SPRING + pick.randrange(35 * DAY // 60) * 60,
            model=pick.choice("abc"),
            agent_name=pick.choice(["x", "y", ""]),
            service=pick.choice(["s", None]),
            labels=pick.choice([{}, {"team": "red", "n": "1"}, {"team": "red"}, {"team": "blue"}]),
            cost_usd=f"{pick.randrange(1, 10**13)}e-12",
            duration_ms=round(pick.lognormvariate(5, 3), 3) + 1,
        )
        for _ in range(6000)
    ]
    host = Host(tmp_path_factory.mktemp("spring")).configure(LEDGER)
    host.run(calls)
    # Some of the time is read from summaries, and some from single entries.
    query(host, "DELETE FROM summary WHERE start_ns / 900000000000 % 3 = 0")
    return host, calls


def key_of(event, name, zone):
    local = datetime.fromtimestamp(event["ts"], ZoneInfo(zone))
    return {
        "hour": local.strftime("%FT%H:00") + local.isoformat()[-6:],
        "day": str(local.date()),
        "week": str(local.date() - timedelta(local.weekday())),
        "month": local.strftime("%Y-%m"),
        "model": event["model"],
        "agent": event["agent_name"] or None,
        "service": event["service"],
        "labels.team": event["labels"].get("team"),
        "labels.n": event["labels"].get("n"),
    }[name]


def percentile(calls, percent):
    durations = sorted(Decimal(f"{event['duration_ms']:.3f}") for event in calls)
    exact = durations[math.ceil(len(durations) * percent / 100) - 1]
    return Context(3, ROUND_HALF_UP).plus(exact)


@pytest.mark.parametrize(
    ("by", "zone"),
    [
        ("day,model", "UTC"),
        ("day,model", "Asia/Kathmandu"),
        ("day", "America/Havana"),
        ("day", "America/Santiago"),
        ("day", "Australia/Lord_Howe"),
        ("hour", "Pacific/Chatham"),
        ("agent,week", "Europe/Berlin"),
        ("month,service", "America/St_Johns"),
        ("labels.team", "UTC"),
        ("labels.n,model,labels.team", "UTC"),
    ],
)
def test_rows_match_a_plain_calculation(spring, by, zone):
    host, calls = spring
    groups = defaultdict(list)
    for event in calls:
        groups[tuple(key_of(event, name, zone) for name in by.split(","))].append(event)
    rows = report(host, "--by", by, "--timezone", zone)["rows"]
    assert len(rows) == len(groups)
    for row in rows:
        group = groups[tuple(row[name] for name in by.split(","))]
        assert row["calls"] == len(group)
        assert row["cost_usd"] == sum(Decimal(event["cost_usd"]) for event in group)
        assert [row[f"p{p}_ms"] for p in (50, 95, 99)] == [
            percentile(group, p) for p in (50, 95, 99)
        ]


@pytest.mark.parametrize(
    ("since", "until", "first", "end"),
    [
        ("2026-03-10", "2026-03-10", "2026-03-10T00:00+01:00", "2026-03-11T00:00+01:00"),
        ("2026-04", "2026-04", "2026-04-01T00:00+02:00", "2026-05-01T00:00+02:00"),
        ("2026-03-10 09:07", "2026-03-20T10:11Z", "2026-03-10T09:07+01:00", "2026-03-20T10:11Z"),
    ],
)
def test_since_and_until(spring, since, until, first, end):
    host, calls = spring
    first, end = (datetime.fromisoformat(text).timestamp() for text in (first, end))
    span = ("--since", since, "--until", until, "--timezone", "Europe/Berlin")
    expected = sum(first <= event["ts"] < end for event in calls)
    assert total(host, *span)["calls"] == expected > 0
    assert sum(grouped(host, "week", "calls", *span).values()) == expected


def test_times_before_now_and_the_configs_zone(host):
    host.configure(LEDGER, "timezone = Pacific/Kiritimati")
    host.run([call(ts=time.time() - days * DAY) for days in (0.5, 6, 8)] + [call(ts=1_700_049_600)])
    assert total(host, "--since", "7d", "--until", "24h")["calls"] == 1
    assert grouped(host, "day", "calls", "--until", "2023-12") == {"2023-11-16": 1}


def test_the_ends_of_time(host):
    host.run([call(ts="1970-01-01T00:00:00Z"), call(ts="2262-04-11T23:47:00Z")])
    assert grouped(host, "month", "calls", "--timezone", "-08:00") == {"1969-12": 1, "2262-04": 1}
    assert "Spend over time" in host.command("report", "--format", "html").stdout


def test_sums_are_exact_past_64_bits(host):
    big = call(ts=NOON, cost_usd="9000000.000000000001", usage={"input_tokens": 10**15})
    host.run([big] * 20_000 + [call(cost_usd=0.1)] * 10)
    figures = total(host)
    assert figures["cost_usd"] == Decimal("180000000001.00000002")
    assert figures["input_tokens"] == 2 * 10**19
    assert "$180,000,000,001.00000002" in host.command("report").stdout


def test_tokens_cache_share_and_tool_failures(host):
    usage = {"input_tokens": 10, "cache_read_tokens": 25, "cache_write_tokens": 65}
    events = [call(usage=usage | {"output_tokens": 7}), call(total_tokens=1000)]
    events += [tool(success=n > 0, duration_ms=n) for n in range(8)] + [tool(tool_name="read")]
    host.run(events)
    figures = total(host)
    assert (figures["tokens"], figures["cache_share"]) == (1107, Decimal("0.25"))
    assert figures["p50_ms"] is None
    assert grouped(host, "tool", "tool_failure_rate") == {"search": Decimal("0.125"), "read": 0}
    assert grouped(host, "tool", "tool_p50_ms") == {"search": 4, "read": None}
    assert grouped(host, "model", "calls") == {"test-model": 2}


@pytest.mark.parametrize("order", [1, -1])
def test_a_runs_total_is_never_added_to_its_calls(host, order):
    events = [call(agent_id="r", cost_usd=cost) for cost in (0.04, 0.05526)]
    host.run([*events, run_end(agent_id="r", total_cost_usd=0.09526)][::order])
    overview = report(host)
    assert overview["total"]["cost_usd"] == Decimal("0.09526")
    assert [(run["cost_usd"], run["own_total_usd"]) for run in overview["dearest_runs"]] == [
        (Decimal("0.09526"), None)
    ]


def test_a_run_without_calls_shows_its_own_total_apart(host):
    host.run(
        [
            run_end(ts=NOON, agent_id="alone", total_cost_usd=7),
            call(ts=NOON - 60, agent_id="earlier", cost_usd=50),
            run_end(ts=NOON, agent_id="earlier", total_cost_usd=50),
        ]
    )
    overview = report(host, "--since", NOON)
    assert overview["total"]["cost_usd"] == 0
    assert [(run["run"], run["own_total_usd"]) for run in overview["dearest_runs"]] == [
        ("alone", 7),
        ("earlier", None),
    ]
    assert "1 run with a total but no model calls: $7.00" in overview["notes"][0]


def test_calls_take_the_agent_of_their_run_and_services_keep_their_runs_apart(host):
    events = []
    for service, late in ("a", 1), ("b", 7200):
        who = {"agent_id": "run-1", "service": service}
        events += [tool(ts=NOON, **who), call(ts=NOON, **who)]
        events += [run_end(ts=NOON + late, agent_name=service.upper(), **who)]
    host.run([*events, tool(ts=NOON)])
    assert grouped(host, "agent", "tool_calls") == {"A": 1, "B": 1, None: 1}
    runs = report(host)["dearest_runs"]
    assert sorted((run["service"], run["agent"], run["calls"]) for run in runs) == [
        ("a", "A", 1),
        ("b", "B", 1),
    ]


def test_top_keeps_the_dearest_and_the_total_keeps_all(host):
    costs = random.Random(1).sample(range(1, 200), 199)
    host.run([call(agent_id=f"r{cost}", model=f"m{cost}", cost_usd=cost) for cost in costs])
    for by in "run", "model":
        found = report(host, "--by", by, "--top", 3)
        assert [row["cost_usd"] for row in found["rows"]] == [199, 198, 197]
        assert (found["rows_omitted"], found["total"]["cost_usd"]) == (196, sum(costs))


def test_unpriced_calls_show_their_tokens_and_can_be_priced_later(host):
    usage = {"input_tokens": 1000}
    mine = call(ts=NOON, model="my-finetune-v2", cost_usd=0, usage=usage, agent_id="r")
    others = [
        mine | {"model": "gpt-4o"},
        mine | {"cost_usd": 5},
        mine | {"model": "nobody-knows"},
        run_end(ts=NOON, agent_id="r"),
    ]
    host.run([mine | {"service_tier": "batch"}] + [mine] * 10_499 + others)
    unpriced = report(host)["unpriced_models"]
    assert [(row["unpriced_calls"], row["unpriced_tokens"]) for row in unpriced] == [
        (10_500, 10_500_000),
        (1, 1000),
    ]
    assert unpriced[1]["cost_usd"] is None
    assert "10,501 unpriced calls with 10,501,000 tokens" in host.command("report").stdout

    prices = "[price my-finetune-v2]\ninput = 2\noutput = 4\ntier_discount.batch = 50%\n"
    host.configure(LEDGER + prices + "[price gpt-4o]\ninput = 99\n[prices]\nprefer = computed")
    assert total(host, "--reprice", "--until", "2026-11")["calls"] == 0
    assert "priced: 10,500, for $20.999; still unpriced: 1" in (
        host.command("report", "--reprice").stderr
    )
    assert grouped(host, "model", "cost_usd", "--reprice") == {
        "my-finetune-v2": Decimal("25.999"),
        "gpt-4o": Decimal("0.0025"),
        "nobody-knows": None,
    }
    assert grouped(host, "run", "cost_usd") == {"r": Decimal("26.0015")}
    assert query(host, "SELECT cost_picousd FROM runs") == [(26_001_500_000_000,)]
    assert query(host, "SELECT * FROM unsummarized") == []


def test_pricing_later_uses_each_calls_own_time(host):
    usage = {"input_tokens": 100_000}
    days = "2025-01-01", "2026-01-01"
    host.run([call(ts=f"{day}T00:00Z", model="mine", cost_usd=0, usage=usage) for day in days])
    host.configure(LEDGER + "[price mine]\nalias = o3")
    assert grouped(host, "day", "cost_usd", "--reprice") == {days[0]: 1, days[1]: Decimal("0.2")}


def test_pricing_later_remembers_that_a_usage_was_unsure(host):
    mine = call(model="mine", cost_usd=0, usage={"input_tokens": 1000})
    odd = {"usage": {"prompt_tokens": 1000, "prompt_tokens_details": {"odd_tokens": 5}}}
    events = [mine | {"service": "text"}, mine | {"service": "odd"} | odd]
    forwarded = host.configure("[plugin jsonl]").run(events).stdout
    host.configure(LEDGER).run(forwarded)
    host.configure(LEDGER + "[price mine]\nalias = gpt-4o")
    assert grouped(host, "service", "guessed_calls", "--reprice") == {"text": 0, "odd": 1}


def test_it_needs_none_of_the_daemons_secrets(host):
    host.run([call()])
    (host.folder / "more.ini").write_text("[plugin books]\nuse = ledger\nfile = ledger.db\n")
    host.configure("[plugin webhook]\nurl = ${UNSET_URL}", "token = ${UNSET}\ninclude = more.ini")
    assert total(host, "--reprice")["calls"] == 1


def test_it_says_when_there_is_no_ledger_or_several(host):
    assert "there is no ledger at" in host.command("report", status=1).stderr
    assert not (host.folder / "ledger.db").exists()
    assert "has no ledger; add" in host.configure("").command("report", status=2).stderr

    host.configure(LEDGER + "[plugin dear]\nuse = ledger\nfile = dear.db\nwhen = cost_usd > 1")
    host.run([call(), call(cost_usd=2)])
    assert "--plugin: ledger, dear" in host.command("report", status=2).stderr
    assert "it has: ledger, dear" in host.command("report", "--plugin", "x", status=2).stderr
    assert total(host, "--plugin", "dear")["calls"] == 1
    assert total(host, "--file", "ledger.db")["calls"] == 2


def test_a_damaged_summary_is_an_error_and_not_a_wrong_total(host):
    host.run([call()])
    query(host, "UPDATE summary_part SET bytes = substr(bytes, 1, 9)")
    done = host.command("report", status=1)
    assert "summary is damaged" in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by modle", 'did you mean "model"'),
        ("--by day,month", "choose one of day and month"),
        ("--by model --by model", "given twice"),
        ("--since 2026-02-30", "expected a date"),
        ("--since 01/02/2026", "expected a date"),
        ("--until 20261201", "expected a date"),
        ("--since 7", "expected a date"),
        ("--since 2026-12 --until 2026-11", "must come before"),
        ("--timezone Mars/Olympus", "expected a zone"),
        ("--format xml", "unknown format"),
        ("--top -1", "expected a number"),
        ("--nonsense", "--help"),
        ("ledger.db", "unexpected"),
    ],
)
def test_bad_options(host, options, message):
    assert message in host.command("report", *options.split(), status=2).stderr
