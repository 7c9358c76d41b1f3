"""The alert plugin under `serve`: questions, real time, kills and reloads."""

import json
import random
import time
from urllib.parse import urlencode

import pytest
from harness import call, wait_for
from test_alert import FAILING, LOOPS, QUIET, alerts, beat, configure, start, story, tool

BUDGET = "[plugin daily]\nuse = budget\nlimit = 1\n"


def ask(host, **query):
    status, body = host.request("GET", "/v1/budget?" + urlencode(query))
    return status, json.loads(body)


def settle(host):
    host.drain()
    host.drain()
    return story(host)


def firing(host):
    return json.loads(host.request("GET", "/v1/alerts")[1])


def test_stop_refuses_the_run_while_it_fires(host):
    configure(host, LOOPS).start().post([start(second) for second in range(4)])
    assert ask(host, run="r1") == (200, {"allowed": True, "budgets": []})
    host.post([start(4)])
    status, answer = ask(host, agent_id="r1")
    assert status == 429 and answer["allowed"] is False
    assert "agent_id r1" in answer["reason"] and "PELICAN" not in str(answer)
    assert firing(host) == {"alerts": answer["alerts"], "firing": 1}
    assert ask(host, run="child", parent_agent_id="r1")[0] == 429
    assert ask(host, run="r2")[0] == ask(host)[0] == 200
    host.post([start(1300, "r2")])
    assert ask(host, run="r1")[0] == 200 and firing(host)["firing"] == 0


def test_stop_by_agent_beside_a_budget(host):
    rule = 'by = agent_name\nwhen = service != "test"\nfire = count > 1\nstop = true'
    configure(host, rule, BUDGET).start().post([call(agent_name="a", service="shop")] * 2)
    assert ask(host, agent="a")[0] == 429
    status, answer = ask(host, agent="a", service="test")
    assert status == 200 and answer["budgets"][0]["budget"] == "daily"
    host.post([call(cost_usd=1)])
    assert ask(host, agent="b")[1]["reason"].startswith("Budget daily is used up")
    status, every = ask(host, agent="b", all=1)
    statuses = {answer["plugin"]: answer["status"] for answer in every["answers"]}
    assert (status, statuses) == (200, {"rule": 200, "daily": 429})


def test_time_passes_without_events(host):
    configure(host, "by = service\nsilence = 1s", "[plugin alert]\nwindow = 1s\nfire = count > 0")
    host.start().post([{"type": "Heartbeat", "service": "shop"}])
    wait_for(lambda: len(alerts(host)) == 3)
    assert sorted((alert["alert"], alert["type"]) for alert in alerts(host)) == [
        ("alert", "AlertFired"),
        ("alert", "AlertResolved"),
        ("rule", "AlertFired"),
    ]


def test_the_daemons_own_downtime_is_no_silence(host):
    heartbeats = [{"type": "Heartbeat", "service": name} for name in "ab"]
    configure(host, "by = service\nsilence = 2s").start().post(heartbeats)
    host.stop()
    time.sleep(2.2)
    host.start().post(heartbeats[:1])
    assert firing(host)["firing"] == 0
    assert wait_for(lambda: alerts(host))[0]["key"] == "service b"


def test_windows_and_alarms_survive_kills(host):
    configure(host, LOOPS)
    for second in range(7):
        host.start().post([start(second)])
        assert ask(host, run="r1")[0] == (200 if second < 4 else 429)
        host.kill()
    host.start().post([start(2000, "r2")])
    assert [kind for kind, _, _ in settle(host)] == ["Fired", "Resolved"]


# Nothing is due within a minute of an event, so the real time that a test takes does not matter.
@pytest.mark.parametrize(
    "rule", [FAILING + "\nwindow = 502m", "by = service\nsilence = 1002m"], ids=["fire", "silence"]
)
def test_kills_change_no_alert(make_host, long, rule):
    rng = random.Random(5)
    events = []
    for second in range(0, 3_000_000, 300):
        name = f"t{rng.randrange(3) if rng.random() < 0.99 else 3 + rng.randrange(3)}"
        events.append(tool(second, rng.random() < 0.83, name, service=name, id=str(second)))
    plain, killed = configure(make_host("plain"), rule), configure(make_host("killed"), rule)
    plain.run(events)
    size = 200 if long else 2000
    for first in range(0, len(events), size):
        killed.start().post(events[first : first + size // 2])
        killed.drain()
        killed.post(events[first + size // 2 : first + size])
        killed.kill()
    assert sorted(settle(killed.start())) == sorted(story(plain)) and len(story(plain)) > 20


def test_an_event_costs_the_state_only_its_own_slice(host):
    configure(host, FAILING).start()
    host.post([tool(second, name=f"t{n}") for second in range(0, 300, 5) for n in range(200)])

    def state():
        host.drain()
        return [
            path.read_bytes() for path in sorted(host.folder.glob("state/plugins/rule/cursor.*"))
        ]

    for _ in range(3):
        before = state()
        host.post([tool(299, name="t0")])
    changed = sum(
        a != b
        for old, new in zip(before, state(), strict=True)
        for a, b in zip(old, new, strict=False)
    )
    assert len(before[0]) > 200_000 and 0 < changed < 1000


def test_a_changed_rule_ends_the_alerts_that_it_would_not_have(host):
    configure(host, LOOPS).start().post([start(0)] * 5 + [start(0, "r2")] * 8)
    settle(host)
    configure(host, LOOPS.replace(">= 5", ">= 7")).command("reload")
    assert (ask(host, run="r1")[0], ask(host, run="r2")[0]) == (200, 429)
    configure(host, LOOPS.replace("count >= 5", "count(cache_hit) >= 5")).command("reload")
    assert ask(host, run="r2")[0] == 200
    wait_for(lambda: len(alerts(host)) == 4)
    assert all("rule has changed" in alert["message"] for alert in alerts(host)[2:])


def test_a_silent_key_stays_firing_over_a_restart(host):
    configure(host, QUIET).start().post([beat(0, "a"), beat(700, "b")])
    settle(host)
    host.stop()
    assert firing(host.start())["firing"] == 1
    host.post([beat(800, "a")])
    assert settle(host) == [("Fired", "a", 600), ("Resolved", "a", 800)]
