"""What becomes of a budget's sums when its rule, its zone or the clock changes."""

import pytest
from harness import call
from shifted_clock import ShiftedClock
from test_budget import alerts, configure, spend
from test_budget_daemon import ask, settle, spent
from test_saved_state import bytes_written

DAY = 86_400
DECADES = 20 * 365 * DAY
LOS_ANGELES = "timezone = America/Los_Angeles"
AFTERNOON = [spend(6, "2026-01-15T15:00:00-08:00"), spend(6, "2026-01-15T17:00:00-08:00")]


@pytest.fixture
def clock(host, plugins):
    return ShiftedClock(host, plugins)


@pytest.mark.parametrize(("own", "expected"), [({}, [(12,)]), ({"timezone": "UTC"}, [])])
def test_a_budget_follows_the_hosts_zone_unless_it_has_its_own(host, own, expected):
    configure(host, LOS_ANGELES, limit=10, warn_at="none", **own).run(AFTERNOON)
    assert alerts(host, "spent_usd") == expected


def test_sums_keep_their_dates_in_a_new_zone(host):
    configure(host, limit=10, warn_at="none").start().post(AFTERNOON[:1])
    settle(host)
    configure(host, LOS_ANGELES, limit=10, warn_at="none").command("reload")
    host.post(AFTERNOON[1:])
    settle(host)
    assert alerts(host, "spent_usd", "period_start") == [(12, "2026-01-15T00:00:00-08:00")]
    assert "calendar is now that of America/Los_Angeles" in host.read("stderr")


@pytest.mark.parametrize("calls_between", [0, 1])
def test_a_limit_that_comes_back_alerts_anew(host, calls_between):
    configure(host, limit=10, warn_at="none").start().post([spend(11)])
    for limit, calls in (20, calls_between), (10, 2):
        settle(host)
        configure(host, limit=limit, warn_at="none").command("reload")
        host.post([spend(1)] * calls + [{"type": "Note"}])
    host.kill()
    host.start().post([spend(1)])
    settle(host)
    assert alerts(host, "limit_usd", "spent_usd") == [(10, 11), (10, 12 + calls_between)]


@pytest.mark.parametrize("other", [{"by": "model"}, {"by": "agent", "period": "month"}])
def test_a_rule_that_comes_back_starts_fresh(host, other):
    configure(host, limit=10, by="agent", warn_at="none").start()
    host.post([spend(11, agent_name="a")])
    settle(host)
    configure(host, limit=10, warn_at="none", **other).command("reload")
    host.post([spend(2, agent_name="a")])
    settle(host)
    configure(host, limit=10, by="agent", warn_at="none").command("reload")
    assert spent(host, agent="a", at="2026-01-15") == 0
    host.post([spend(10, agent_name="a")])
    settle(host)
    assert alerts(host, "key", "spent_usd") == [("a", 11), ("a", 10)]


@pytest.mark.parametrize("jump", [DECADES, -DECADES])
@pytest.mark.parametrize(
    "rule", [{"period": "month"}, {"by": "run"}, {"by": "run", "period": "day"}]
)
def test_a_clock_that_jumps_resets_nothing(host, clock, rule, jump):
    configure(host, limit=10, warn_at="none", **rule).start().post([spend(6, agent_id="r")])
    settle(host)
    clock.jump(jump)
    for _ in range(2):
        host.post([call(agent_id="other"), spend(1, agent_id="r")])
        settle(host)
        clock.wait(3600)
        host.kill()
        host.start()
    clock.jump(-jump)
    host.post([spend(1, "2200-01-01T00:00:00Z", agent_id="other"), spend(2, agent_id="r")])
    assert spent(host, run="r", at="2026-01-15") == 10
    settle(host)
    assert alerts(host, "spent_usd") == [(10,)]


def let_days_pass(host, clock, days):
    for _ in range(days):
        clock.wait(DAY)
        ask(host)


def test_runs_expire_when_they_have_ended_or_idled(host, clock):
    def sums():
        return [spent(host, run=run) for run in ("ended", "alerted", "open", "session")]

    configure(host, limit=10, by="run").start()
    host.post([spend(1, agent_id=run) for run in ("ended", "open", "session")])
    host.post([spend(9, agent_id="alerted")])
    for run, reason in ("ended", "done"), ("alerted", "done"), ("session", "idle"):
        host.post([{"type": "AgentRunComplete", "agent_id": run, "stop_reason": reason}])
    settle(host)
    clock.wait(14 * 60)
    assert sums() == [1, 9, 1, 1]
    clock.wait(2 * 60)
    assert sums() == [0, 9, 1, 1]
    let_days_pass(host, clock, 29)
    assert sums() == [0, 9, 1, 1]
    let_days_pass(host, clock, 2)
    assert sums() == [0, 0, 0, 0]


def test_old_periods_expire_across_restarts(host, clock):
    configure(host, limit=10, by="agent").start()
    host.post([spend(1, agent_name=f"a{n}") for n in range(500)])
    for days, expected in (44, 1), (2, 0):
        settle(host)
        let_days_pass(host, clock, days)
        host.post([call(agent_name="new")])
        settle(host)
        host.kill()
        assert spent(host.start(), agent="a7", at="2026-01-15") == expected


def test_one_call_among_many_sums_writes_a_few_kilobytes(host):
    host.configure("""
        [plugin budget]
        limit = 5
        by = run
        [plugin cost-logger]
        file = /dev/null
        [plugin prometheus]
    """).start()
    for start in range(0, 90_000, 10_000):
        numbers = range(start, start + 10_000)
        host.post([call(agent_id=f"r{n}", agent_name=f"a{n}", model=f"m{n}") for n in numbers])
    written = {plugin["pid"]: [] for plugin in host.status()["plugins"]}
    for n in range(12):
        host.drain()
        for pid, counts in written.items():
            counts.append(bytes_written(pid))
        host.post([call(agent_id=f"r{n}", agent_name=f"a{n}", model=f"m{n}")])
    for counts in written.values():
        steps = sorted(after - before for before, after in zip(counts, counts[1:], strict=False))
        assert 0 < steps[len(steps) // 2] < 4096
    host.kill()
    assert [float(spent(host.start(), run="r0")), float(spent(host, run="r89999"))] == [
        0.002,
        0.001,
    ]
