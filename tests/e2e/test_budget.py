"""The budget plugin's sums, periods and alerts, under `run`."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from harness import call

ALERTS = """
[plugin alerts]
use = jsonl
on = BudgetWarning, BudgetExceeded
file = alerts.jsonl
"""
FIELDS = {"budget", "by", "key", "period", "period_start", "period_end", "limit_usd", "spent_usd"}
FIELDS |= {"threshold", "unpriced_calls", "message"}


def configure(host, settings="", **options):
    keys = "".join(f"{name} = {value}\n" for name, value in options.items())
    return host.configure(f"[plugin cap]\nuse = budget\n{keys}{ALERTS}", settings)


def alerts(host, *fields):
    found = host.read_json("alerts.jsonl", parse_float=Decimal)
    return [tuple(alert[field] for field in fields) for alert in found] if fields else found


def spend(dollars, ts="2026-01-15T12:00:00Z", **fields):
    return call(cost_usd=dollars, ts=ts, **fields)


def unpriced(**fields):
    return spend(0, model="my-finetune-v2", usage={"input_tokens": 1000}, **fields)


def test_alerts_carry_the_documented_fields(host):
    configure(host, limit=10, by="agent", period="day", warn_at="80%, 50%")
    host.run([spend(2.501, agent_name="Coder")] * 5 + [spend(4, agent_name="Planner")])
    assert alerts(host, "type", "threshold", "spent_usd") == [
        ("BudgetWarning", Decimal("0.5"), Decimal("5.002")),
        ("BudgetWarning", Decimal("0.8"), Decimal("10.004")),
        ("BudgetExceeded", 1, Decimal("10.004")),
    ]
    last = alerts(host)[-1]
    assert set(last) == FIELDS | {"type", "ts", "seq", "id"}
    assert {name: last[name] for name in FIELDS - {"threshold", "spent_usd"}} == {
        "budget": "cap",
        "by": "agent",
        "key": "Coder",
        "period": "day",
        "period_start": "2026-01-15T00:00:00+00:00",
        "period_end": "2026-01-16T00:00:00+00:00",
        "limit_usd": 10,
        "unpriced_calls": 0,
        "message": "Budget cap is used up: agent Coder has spent $10.00 of $10.00 on 2026-01-15.",
    }


@pytest.mark.parametrize(("calls", "expected"), [(9, []), (10, [(1,)])])
def test_ten_dimes_reach_a_dollar_exactly(host, calls, expected):
    configure(host, limit=1, warn_at="none").run([spend(0.1)] * calls)
    assert alerts(host, "spent_usd") == expected


def test_sums_pass_64_bits(host):
    configure(host, limit=9_000_000, warn_at="none").run([spend(8_999_999), spend(9_000_000)] * 3)
    assert alerts(host, "spent_usd") == [(17_999_999,)]


def test_a_runs_total_is_not_added_to_its_calls(host):
    end = {"type": "AgentRunComplete", "agent_id": "a", "total_cost_usd": 4}
    configure(host, limit=5, by="run", warn_at="none")
    host.run([spend(4, agent_id="a"), end, spend(1, "2026-03-01T00:00:00Z", agent_id="a")])
    assert alerts(host, "key", "period", "period_start", "spent_usd") == [("a", "run", None, 5)]


@pytest.mark.parametrize(
    ("options", "first", "other", "key"),
    [
        ({"by": "model"}, {"model": "a"}, {"model": "b"}, "a"),
        ({"by": "service"}, {"service": "a"}, {}, "a"),
        ({"by": "labels.team"}, {"labels": {"team": "a"}}, {"labels": {"team": "b"}}, "a"),
        ({"by": "labels.team"}, {}, {"labels": {"team": "b"}}, ""),
        ({"by": "agent_name"}, {"agent_name": "a"}, {"agent_name": "a\0"}, "a"),
        ({"by": "agent"}, {"service": "shop"}, {"service": "shop", "agent_name": "b"}, "shop"),
        ({"period": "run"}, {"agent_id": "a"}, {"agent_id": "b"}, "a"),
        ({"by": "run"}, {"trace_id": "a"}, {"trace_id": "b"}, "a"),
        ({"by": "model", "period": "run"}, {"agent_id": "a"}, {"agent_id": "b"}, "a/test-model"),
    ],
)
def test_each_key_has_its_own_sum(host, options, first, other, key):
    configure(host, limit=2, warn_at="none", **options)
    host.run([spend(1, **first), spend(1.5, **other), spend(1, **first)])
    assert alerts(host, "key", "spent_usd") == [(key, 2)]


def test_a_call_with_no_run_is_a_run_of_its_own(host):
    configure(host, limit=2, by="run", warn_at="none").run([spend(1)] * 3 + [spend(2), spend(3)])
    assert alerts(host, "spent_usd") == [(2,), (3,)]


@pytest.mark.parametrize(
    ("period", "zone", "start", "end"),
    [
        ("month", "UTC", "2028-02-01T00:00:00+00:00", "2028-03-01T00:00:00+00:00"),
        ("month", "Asia/Tokyo", "2026-12-01T00:00:00+09:00", "2027-01-01T00:00:00+09:00"),
        ("week", "UTC", "2026-12-28T00:00:00+00:00", "2027-01-04T00:00:00+00:00"),
        ("day", "Europe/Paris", "2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00"),
        ("day", "America/Havana", "2026-03-08T01:00:00-04:00", "2026-03-09T00:00:00-04:00"),
        ("day", "America/Havana", "2023-11-05T00:00:00-04:00", "2023-11-06T00:00:00-05:00"),
        ("hour", "Europe/Paris", "2026-10-25T02:00:00+02:00", "2026-10-25T02:00:00+01:00"),
        ("hour", "Asia/Kathmandu", "2026-05-01T09:00:00+05:45", "2026-05-01T10:00:00+05:45"),
        ("day", "-03:00", "2026-05-01T00:00:00-03:00", "2026-05-02T00:00:00-03:00"),
    ],
)
def test_periods_follow_the_calendar(host, period, zone, start, end):
    def just_before(time):
        return (datetime.fromisoformat(time) - timedelta(microseconds=1)).isoformat()

    configure(host, limit=2, period=period, timezone=zone, warn_at="none")
    host.run(
        [
            spend(1.5, end),
            spend(1, just_before(end)),
            spend(1.5, just_before(start)),
            spend(1, start),
        ]
    )
    assert alerts(host, "period_start", "period_end", "spent_usd") == [(start, end, 2)]


@pytest.mark.parametrize("zone", ["America/Santiago", "Australia/Lord_Howe", "Europe/Dublin"])
def test_days_agree_with_python(host, zone):
    times = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=n) for n in range(8760)]
    random.Random(1).shuffle(times)
    configure(host, limit=1, timezone=zone, warn_at="none")
    host.run([spend(1, time.isoformat()) for time in times])
    days = sorted(start[:10] for (start,) in alerts(host, "period_start"))
    assert days == sorted({str(time.astimezone(ZoneInfo(zone)).date()) for time in times})


def test_dates_far_in_the_future_leave_the_present_alone(host):
    future = [spend(1, f"{year}-01-01T00:00:00Z") for year in range(2050, 2250)]
    configure(host, limit=10, period="month", warn_at="none", max_keys=100)
    host.run([call(cost_usd=0.5), spend(1, 0.001), *future, call(cost_usd=9.5)])
    assert alerts(host, "spent_usd") == [(10,)]


def test_unpriced_calls_are_made_known_once(host):
    configure(host, limit=1, by="agent", warn_at="none")
    host.run([unpriced(agent_name=f"a{n % 10}") for n in range(1000)] + [spend(1, agent_name="a0")])
    assert alerts(host, "type", "threshold", "unpriced_calls") == [
        ("BudgetWarning", None, 1),
        ("BudgetExceeded", 1, 100),
    ]
    warning, exceeded = alerts(host)
    assert "cannot count calls to my-finetune-v2" in warning["message"]
    assert exceeded["message"].endswith("too low: it leaves out 100 unpriced calls.")


@pytest.mark.parametrize("others_end", [True, False])
def test_passing_runs_do_not_push_out_one_that_is_spending(host, others_end):
    def others(tag):
        for n in range(3000):
            yield spend(0.001, agent_id=f"{tag}{n}")
            if others_end:
                yield {"type": "AgentRunComplete", "agent_id": f"{tag}{n}"}

    slow = spend(3, agent_id="slow")
    configure(host, "dedup_window = 1", limit=5, by="run", warn_at="50%", max_keys=100)
    done = host.run([slow, *others("a"), slow, *others("b"), slow, *others("c"), slow])
    assert alerts(host, "type", "spent_usd") == [("BudgetWarning", 3), ("BudgetExceeded", 6)]
    assert ("raise max_keys" in done.stderr) != others_end


def test_a_forgotten_run_still_alerts_only_once(host):
    configure(host, limit=5, by="run", warn_at="none", max_keys=100)
    host.run([spend(5, agent_id=f"r{n % 500}") for n in range(1000)])
    assert len(alerts(host)) == 500


def test_names_stay_text(host):
    name = 'a"\n$(x) %n \0' + "é" * 100_000
    configure(host, limit=1, by="agent", warn_at="none").run([spend(1, agent_name=name)])
    [(key, message)] = alerts(host, "key", "message")
    assert name.startswith(key) and 500 < len(key) <= 1024
    assert 'agent a"\\n$(x) %n \\u0000éé' in message and len(message) < 200


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("by", "agnet"),
        ("by", "labels."),
        ("by", "labels.a, model"),
        ("period", "year"),
        ("timezone", "Paris"),
        ("timezone", "CET+1"),
        ("warn_at", "0.8"),
        ("warn_at", "100%"),
        ("warn_at", "nan%"),
        ("max_keys", "0"),
    ],
)
def test_check_points_at_a_bad_value(host, key, value):
    stderr = configure(host, limit=1, **{key: value}).command("check", status=2).stderr
    assert "signalbus.ini:8" in stderr and key in stderr
