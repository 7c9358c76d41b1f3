"""The budget plugin under `serve`: questions, restarts, and agreement with the cost log."""

import json
import random
import re
import signal
import time
from collections import Counter
from decimal import Decimal
from urllib.parse import urlencode

import pytest
from harness import call
from test_budget import alerts, configure, spend

STOPS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])


def ask(host, **query):
    status, body = host.request("GET", "/v1/budget?" + urlencode(query))
    answer = json.loads(body, parse_float=Decimal)
    assert status == (200 if answer["allowed"] else 429)
    return answer


def spent(host, **query):
    return ask(host, **query)["budgets"][0]["spent_usd"]


def settle(host):
    """Drains twice: once for the calls, and once for the alerts that they cause."""
    host.drain()
    host.drain()


def test_an_agent_asks_whether_it_may_go_on(host):
    configure(host, limit=5, by="run").start()
    host.post([call(cost_usd=4.75, agent_id="r 1&é"), call(cost_usd=0, agent_id="r 1&é")])
    assert ask(host, agent_id="r 1&é")["budgets"] == [
        {
            "allowed": True,
            "budget": "cap",
            "by": "run",
            "key": "r 1&é",
            "period": "run",
            "period_start": None,
            "period_end": None,
            "limit_usd": 5,
            "spent_usd": Decimal("4.75"),
            "remaining_usd": Decimal("0.25"),
            "unpriced_calls": 1,
        }
    ]
    host.post([call(cost_usd=0.25, agent_id="r 1&é")])
    assert not ask(host, run="r 1&é")["allowed"]
    assert spent(host, run="another") == spent(host, run=b"\xff") == 0
    assert ask(host, agent="Coder") == {"allowed": True, "budgets": []}
    assert host.request("GET", "/v1/budget?at=soon")[0] == 400


def test_the_budget_that_is_reached_answers(host):
    host.configure("""
        [plugin teams]
        use = budget
        limit = 3
        by = labels.team
        period = month
        [plugin agents]
        use = budget
        limit = 2
        by = agent
        period = month
    """).start()
    host.post([call(cost_usd=2, service="shop", labels={"team": "search"})])
    assert ask(host, agent_name="Coder", service="shop", **{"labels.team": "search"})["allowed"]
    refusal = ask(host, agent_name="", service="shop", **{"labels.team": "search"})
    assert [(b["budget"], b["key"], b["allowed"]) for b in refusal["budgets"]] == [
        ("agents", "shop", False)
    ]
    assert spent(host, plugin="teams", service="shop", **{"labels.team": "search"}) == 2


def test_a_budget_does_not_refuse_those_whom_it_does_not_count(host):
    when = 'labels.team == "search" and not (agent_name == "Free" or duration_ms > 5)'
    configure(host, limit=1, period="month", when=when).start()
    host.post([call(cost_usd=1, labels={"team": "search"})])
    assert ask(host, **{"labels.team": "ads"})["allowed"]
    assert ask(host, agent="Free", **{"labels.team": "search"})["allowed"]
    assert not ask(host, agent="Coder", **{"labels.team": "search"})["allowed"]
    assert not ask(host)["allowed"]


def test_a_month_turns_while_the_daemon_is_down(host):
    configure(host, limit=10, period="month", warn_at="none").start()
    host.post([spend(9, "2026-01-31T23:59:00Z")])
    host.stop()
    host.start().post([spend(2, "2026-02-01T00:01:00Z")])
    assert (spent(host, at="2026-01-31"), spent(host, at="2026-02-01"), spent(host)) == (9, 2, 0)
    settle(host)
    assert alerts(host) == []


@STOPS
def test_spending_survives_a_restart(host, how):
    configure(host, limit=10, warn_at="none").start().post([spend(6)])
    host.stop(how)
    host.start().post([spend(5)])
    settle(host)
    assert alerts(host, "type", "spent_usd") == [("BudgetExceeded", 11)]


@STOPS
def test_one_alert_for_each_threshold_across_a_restart(host, how):
    configure(host, limit=20, warn_at="50%, 80%").start().post([spend(1)] * 500)
    host.stop(how)
    host.start().post([spend(1)] * 500)
    settle(host)
    assert alerts(host, "spent_usd") == [(10,), (16,), (20,)]
    assert spent(host, at="2026-01-15") == 1000


def test_a_new_limit_keeps_the_sum_and_alerts_anew(host):
    configure(host, limit=5, warn_at="none").start().post([spend(5)])
    settle(host)
    configure(host, limit=8, warn_at="none").command("reload")
    assert ask(host, at="2026-01-15")["allowed"]
    host.post([spend(1)] * 4)
    settle(host)
    assert alerts(host, "limit_usd", "spent_usd") == [(5, 5), (8, 8)]


def test_the_saved_state_stops_growing(host):
    configure(host, limit=5, by="run", max_keys=1000).start()
    host.post([call(agent_id=f"{n:0500}") for n in range(10_000)])
    host.drain()
    cursors = list((host.folder / "state").rglob("cap/cursor.*"))
    assert cursors and all(path.stat().st_size < 80_000 for path in cursors)


def mixed_calls(count):
    """Reported costs with twelve decimals, computed ones, and unpriced calls, over three days."""
    rng = random.Random(1)
    for n in range(count):
        yield call(
            id=str(n),
            ts=f"2026-10-{rng.randint(19, 21)}T{rng.randrange(24):02}:00:00Z",
            agent_name=rng.choice("abcd"),
            model=rng.choice(["gpt-4o", "claude-haiku-4-5", "my-finetune-v2"]),
            cost_usd=rng.choice([0, rng.randrange(10**11) / 10**12]),
            usage={"input_tokens": rng.randrange(9000), "output_tokens": rng.randrange(900)},
        )


@pytest.mark.parametrize("shuffled", [False, True])
def test_sums_equal_the_cost_logs_after_kill_9(host, long, shuffled):
    events = sorted(mixed_calls(1_000_000 if long else 10_000), key=lambda event: event["ts"])
    rng = random.Random(2)
    if shuffled:
        rng.shuffle(events)
    configure(host, limit=1, by="agent", warn_at="none")
    with open(host.ini, "a") as ini:
        ini.write("[plugin cost-logger]\nfile = costs.log\n")
    host.start()
    step = len(events) // (20 if long else 4)
    for start in range(0, len(events), step):
        host.post(events[start : start + step])
        time.sleep(rng.random() * 0.02)
        host.kill()
        host.start()
    settle(host)

    logged, unpriced = Counter(), Counter()
    lines = host.read("costs.log").splitlines()
    for line in lines:
        day, agent, cost = re.fullmatch(r"(\S{10})\S+ (\w) .* (\$\S+|unpriced)", line).groups()
        logged[day, agent] += Decimal(0 if cost == "unpriced" else cost[1:])
        unpriced[day, agent] += cost == "unpriced"
    assert len(lines) == len(events) and len(logged) == 12
    for day, agent in logged:
        [budget] = ask(host, at=day, agent=agent)["budgets"]
        assert budget["spent_usd"] == logged[day, agent]
        assert budget["unpriced_calls"] == unpriced[day, agent]
    assert Counter(alerts(host, "type")) == {("BudgetExceeded",): 12, ("BudgetWarning",): 3}
