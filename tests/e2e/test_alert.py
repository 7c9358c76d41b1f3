"""The alert plugin under `run`: rules, windows and words."""

import json
import math
import random
from datetime import datetime
from fractions import Fraction

import pytest
from harness import call

START = 1_780_000_200  # A multiple of ten minutes.
FAR_FUTURE = "2250-01-01T00:00:00Z"
OUTPUT = "\n[plugin out]\nuse = jsonl\non = AlertFired, AlertResolved\nfile = alerts.jsonl\n"
FAILING = """on = ToolCallComplete
by = tool_name
fire = share(success == false) > 20% and count >= 10"""
LOOPS = """on = ToolCallStarted
by = agent_id, tool_name, input
window = 10m
fire = count >= 5
stop = true"""
QUIET = "by = service\nsilence = 10m"


def configure(host, rule, more=""):
    return host.configure(f"[plugin rule]\nuse = alert\n{rule}{OUTPUT}{more}")


def alerts(host):
    return host.read_json("alerts.jsonl")


def second_of(alert):
    return datetime.fromisoformat(alert["ts"]).timestamp() - START


def story(host):
    """Each alert as its kind, the first value of its key, and its second."""
    return [
        (
            alert["type"].removeprefix("Alert"),
            next(iter(alert["by"].values()), ""),
            second_of(alert),
        )
        for alert in alerts(host)
    ]


def tool(second, success=True, name="sql", **fields):
    event = {"type": "ToolCallComplete", "ts": START + second, "tool_name": name}
    return event | {"success": success} | fields


def start(second, run="r1", **fields):
    event = {"type": "ToolCallStarted", "ts": START + second, "agent_id": run, "tool_name": "read"}
    return event | {"input": {"path": "PELICAN"}} | fields


def beat(second, service):
    return {"type": "Heartbeat", "ts": START + second, "service": service}


def test_a_failing_tool_fires_once_and_resolves(host):
    events = [tool(second, second % 3 != 0) for second in range(100)]
    events += [tool(second, name="other") for second in range(100, 1000)]
    configure(host, FAILING).run(events)
    fired, resolved = alerts(host)
    assert fired["message"] == (
        "Alert rule is firing for tool_name sql: "
        "over 5m, share(success == false) is 40%, count is 10."
    )
    assert resolved["message"] == "Alert rule is resolved for tool_name sql."
    assert fired["episode"] == resolved["episode"] and fired["ts"] == resolved["since"]
    assert story(host) == [("Fired", "sql", 9), ("Resolved", "sql", 694)]


def test_a_share_that_hovers_at_its_bound_does_not_flap(host):
    events = [tool(second, second % 50 >= (12, 8)[second // 200 % 2]) for second in range(4000)]
    configure(host, FAILING + "\nresolve_after = 0").run(events)
    assert len(alerts(host)) > 10
    (host.folder / "alerts.jsonl").unlink()
    configure(host, FAILING).run(events)
    assert story(host) == [("Fired", "sql", 9)]


@pytest.mark.parametrize(
    ("seconds", "fires"),
    [
        ([590, 595, 605, 610, 615], True),
        ([0, 100, 200, 300, 599.5], True),
        ([0, 100, 200, 300, 600], False),
        ([300, 0, 200, 400, 100], True),
        ([0, 100, 200, 300, 900, 150], True),
        ([0, 100, 200, 300, 2000, 2001, 2002, 2003, 150], False),
        ([5000, 5001, 5002, 5003, 0], False),
    ],
)
def test_the_window_slides_by_the_events_own_time(host, seconds, fires):
    configure(host, LOOPS).run([start(second) for second in seconds])
    assert [kind for kind, _, _ in story(host)] == ["Fired"] * fires


def test_a_producer_that_lags_has_its_own_time(host):
    events = [start(second + lag, f"lag{lag}") for second in range(5) for lag in (86400, 0)]
    configure(host, LOOPS).run(events)
    assert story(host) == [("Fired", "lag0", 4), ("Fired", "lag86400", 86404)]


def test_so_has_a_rare_one_that_is_ahead(host):
    events = [start(second, f"r{second}") for second in range(500)]
    events[::100] = [start(86400 + second, "ahead") for second in range(5)]
    configure(host, LOOPS).run(events)
    assert story(host) == [("Fired", "ahead", 86404)]


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("name", ["sql", "other"])
def test_events_from_the_far_future_break_nothing(host, place, name):
    events = [tool(second, False) for second in range(10)] + [tool(1000, name="other")]
    events[place:place] = [tool(0, name=name, ts=FAR_FUTURE)] * 3
    configure(host, FAILING).run(events)
    (fired, _, when), (resolved, _, _) = story(host)
    assert (fired, resolved) == ("Fired", "Resolved") and when <= 9


@pytest.mark.parametrize("ahead", [1800, 5 * 3600, 30 * 86400])
@pytest.mark.parametrize("place", [0, 6, 50])
def test_a_stray_date_in_an_archive_changes_nothing(host, ahead, place):
    events = [tool(second, False) for second in range(100)]
    events[place:place] = [tool(ahead), tool(ahead + 1, name="web")]
    done = configure(host, FAILING + "\nsilence = 10m").run(events)
    assert story(host) == [("Fired", "sql", 9)]
    assert "left out 1 event dated far after" in done.stderr


def test_an_event_that_came_too_early_counts_in_its_own_window(host):
    events = [tool(3000, False)] + [tool(second, name="web") for second in range(0, 2990, 10)]
    configure(host, FAILING).run(events + [tool(3001 + n, False) for n in range(9)])
    assert story(host) == [("Fired", "sql", 3009)]


@pytest.mark.parametrize(
    ("fire", "values", "words"),
    [
        ("max(duration_ms) > 50", [1, 70.5], "is 70.5 (1 of 2 above 50)"),
        ("max(duration_ms) < 50 and count > 1", [7, 3], "is 7 (0 of 2 above 50)"),
        ("max(extra.x) < 0 and count > 1", [-7, -3], "is -3 (0 of 2 above 0)"),
        ("p95(duration_ms) > 50", [1] * 38 + [90, 70, 80], "is 70 (3 of 41 above 50)"),
        ("p95(duration_ms) > 50 and count > 29", range(60, 90), "is between 60 and 89 (30 of"),
    ],
)
def test_the_message_has_the_value_of_a_rank(host, fire, values, words):
    events = [tool(n, duration_ms=abs(value), x=value) for n, value in enumerate(values)]
    configure(host, f"fire = {fire}").run(events)
    assert words in alerts(host)[0]["message"]


def test_the_message_has_no_value_that_was_amended_away(host):
    was, now = (call(ts=START, duration_ms=ms) for ms in (900, 60))
    amendment = {"type": "Amendment", "amends": "a", "revision": 1, "was": was, "now": now}
    others = [call(ts=START, duration_ms=1)] * 2
    configure(host, "fire = max(duration_ms) > 50 and count > 3")
    host.run([*others, was | {"id": "a"}, amendment | {"id": "a1"}, others[0]])
    assert "max(duration_ms) is above 50 " in alerts(host)[0]["message"]


def test_a_filter_picks_alerts_by_their_key(host):
    configure(host, FAILING, 'when = by.tool_name == "sql"')
    host.run([tool(0, False, name) for name in ("sql", "web")] * 10)
    assert story(host) == [("Fired", "sql", 0)]


def test_an_archive_that_is_all_in_the_future_works(host):
    later = 100 * 365 * 86400
    configure(host, QUIET).run([beat(later, "a"), beat(later + 700, "b")])
    assert story(host) == [("Fired", "a", later + 600)]


def test_silence(host):
    events = [beat(second, "steady") for second in range(0, 4000, 600)]
    events += [beat(10, "shop"), beat(2000, "shop"), beat(2500, "shop"), beat(20, None)]
    configure(host, QUIET).run(sorted(events, key=lambda event: event["ts"]))
    assert story(host) == [
        ("Fired", "shop", 610),
        ("Resolved", "shop", 2000),
        ("Fired", "shop", 3100),
    ]
    assert "service shop: no event for 10m, since 2026-05-28T20:30:10" in alerts(host)[0]["message"]


def test_a_key_that_stays_silent_is_given_up(host):
    configure(host, QUIET).run([beat(0, "old"), beat(8 * 86400, "new")])
    assert [kind for kind, _, _ in story(host)] == ["Fired", "Resolved"]
    assert "forgotten" in alerts(host)[1]["message"]


def test_fire_and_silence_together(host):
    configure(host, QUIET + "\nwindow = 1h\nfire = count > 1").run(
        [beat(s, "a") for s in (0, 1, 700)]
    )
    assert [(alert["type"], alert["rule"]) for alert in alerts(host)] == [
        ("AlertFired", "count > 1"),
        ("AlertResolved", "count > 1"),
        ("AlertFired", "silence"),
        ("AlertResolved", "silence"),
        ("AlertFired", "count > 1"),
    ]


def test_too_few_events_fire_only_after_a_whole_window(host):
    events = [beat(second, "shop") for second in range(0, 1000, 10)] + [beat(1500, "other")]
    configure(host, "by = service\nfire = count < 10").run(events)
    assert story(host) == [("Fired", "shop", 1200)]


def test_equal_inputs_are_one_key_and_none_is_repeated(host):
    inputs = [
        '{"a":"PELICAN","b":[1,{"c":2,"d":"\\"}"}]}',
        '{ "b": [1, {"d":"\\"}", "c":2}], "a":"PELICAN" }',
    ]
    equal = [json.dumps(start(i, input="X")).replace('"X"', inputs[i % 2]) for i in range(5)]
    others = [start(5, "r2", input={"b": order}) for order in ([1, 2], [2, 1]) * 4]
    unknown = [start(5, "r3", input={})] * 9 + [start(5, None)] * 9
    configure(host, LOOPS).run("\n".join(equal + list(map(json.dumps, others + unknown))))
    (fired,) = alerts(host)
    assert fired["by"] == {"agent_id": "r1", "tool_name": "read"}
    assert fired["key"].startswith("agent_id r1, tool_name read, input #")
    assert "PELICAN" not in host.read("alerts.jsonl")


def test_parts_of_inputs_and_errors_stay_out_too(host):
    rule = (
        "on = ToolCallStarted, ToolCallComplete\nby = input.path, error\nfire = sum(input.pin) > 1"
    )
    configure(host, rule).run([start(0, input={"path": "PELICAN", "pin": 777}, error="PELICAN")])
    (fired,) = alerts(host)
    assert fired["message"].endswith("is not shown.") and "PELICAN" not in str(fired)


def test_a_hostile_name_stays_on_one_short_line(host):
    configure(host, "by = tool_name\nfire = count > 0").run([tool(0, name='"\n\x1b' + "é" * 9000)])
    (fired,) = alerts(host)
    assert fired["message"].isprintable() and len(fired["message"]) < 200


@pytest.mark.parametrize(
    ("fire", "when", "words"),
    [
        ("sum(cost_usd) >= $0.3", 2, "sum(cost_usd) is $0.3"),
        ("sum(cost_usd) > 0.3", 3, "is $0.4"),
        ("avg(duration_ms) > 10", 21, "avg(duration_ms) is 10.5"),
        ("max(duration_ms) > 7", 8, "max(duration_ms) is 8 (1 of 9 above 7)"),
        ("max(duration_ms) == 7", 7, "max(duration_ms) is 7"),
        ("p95(duration_ms) >= 19", 20, "p95(duration_ms) is 19"),
        ('3 <= count(model ~ "test-*" and (duration_ms > 4))', 7, " is 3"),
        ("not (count < 4) or share(turns > 1) > 0.1%", 3, "count is 4"),
    ],
)
def test_functions(host, fire, when, words):
    events = [call(ts=START + i, cost_usd=0.1, duration_ms=i) for i in range(30)]
    configure(host, f"fire = {fire}").run(events)
    assert story(host) == [("Fired", "", when)] and words in alerts(host)[0]["message"]


def amendment(was, now):
    return {"type": "Amendment", "amends": was["id"], "revision": 1, "was": was, "now": now}


def test_amendments_move_change_and_remove_calls(host):
    first = [call(id=f"m{i}", ts=START + i, agent_name=f"a{i}", cost_usd=2) for i in range(4)]
    events = [*first, amendment(first[0], first[0] | {"cost_usd": 2.5})]
    events += [amendment(first[1], first[1] | {"agent_name": "a2"}), amendment(first[3], None)]
    events += [call(ts=START + 9, agent_name=name, cost_usd=2) for name in ("a1", "a3")]
    configure(host, "on = ModelCallComplete\nby = agent_name\nfire = sum(cost_usd) > 3").run(events)
    assert story(host) == [("Fired", "a2", 2)] and "$4.00" in alerts(host)[0]["message"]


def expected_story(events, holds, window):
    """The rule, tried on every event of the window. Times are whole steps, so slices are exact."""
    told, firing, well_since = [], False, None
    for now in range(events[-1][0] + 1):
        seen = [value for second, value in events if now - window < second < now]
        for value in [value for second, value in events if second == now]:
            seen.append(value)
            if holds(seen):
                told += [] if firing else [("Fired", now)]
                firing, well_since = True, None
            elif firing and well_since is None:
                well_since = now
        if holds(seen):
            well_since = None
        elif firing and well_since is None:
            well_since = now
        if firing and well_since is not None and now >= well_since + window:
            told.append(("Resolved", now))
            firing = False
    return told


@pytest.mark.parametrize(
    ("fire", "holds"),
    [
        ("count >= 9", lambda seen: len(seen) >= 9),
        ("sum(duration_ms) > 500", lambda seen: sum(seen) > 500),
        ("avg(duration_ms) > 70", lambda seen: seen and Fraction(sum(seen), len(seen)) > 70),
        ("p95(duration_ms) > 96", lambda s: s and sorted(s)[math.ceil(len(s) * 0.95) - 1] > 96),
    ],
)
def test_random_events_agree_with_a_plain_model(host, fire, holds):
    rng = random.Random(fire)
    events = sorted((second, rng.randrange(100)) for second in rng.sample(range(4000), 400))
    configure(host, f"window = 1m\nfire = {fire}").run([tool(s, duration_ms=v) for s, v in events])
    wanted = expected_story(events, holds, 60)
    assert [(kind, second) for kind, _, second in story(host)] == wanted and len(wanted) > 5


def test_the_idlest_keys_make_room(host):
    events = [start(0, input={"n": 0 if n % 50 == 0 else n}) for n in range(250)]
    done = configure(host, LOOPS + "\nmax_keys = 100").run(events)
    assert len(alerts(host)) == 1 and "raise max_keys" in done.stderr


def test_firing_keys_are_bounded_too(host):
    configure(host, "by = agent_id\nfire = count > 0\nmax_keys = 100")
    host.run([start(0, f"r{n}") for n in range(150)])
    kinds = [kind for kind, _, _ in story(host)]
    assert (kinds.count("Fired"), kinds.count("Resolved")) == (150, 50)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (
            "fire = cuont > 5",
            '8: fire: expected a function, found "cuont"; did you mean "count"',
        ),
        ("fire = count > 1 and share(sucess) > 5%", "28: fire: an event has no field"),
        ("fire = count(model == opus) > 1", "23: fire: text needs quotes"),
        ("fire = count(success > 1", "24: fire: success is true or false"),
        ("fire = count(success", '21: fire: expected "and", "or" or ")"'),
        ("fire = share(success) > 20", "25: fire: expected a share from 0% to 100%"),
        ("fire = count > 20%", "16: fire: count is no share"),
        ("fire = share > 20%", "14: fire: expected share(FILTER)"),
        ("fire = sum(model) > 1", "12: fire: expected a field that holds a number"),
        ("fire = p95(duration_ms) > 5s", "27: fire: expected a plain number"),
        ("fire = count", "13: fire: expected a comparison"),
        ("fire = count > 5 count", "18: fire: "),
        ("fire = " + " or ".join(["count > 1"] * 17), "8: fire: more than 16"),
        ("by = service, tool\nfire = count(tool_name) > 1", "15: by: an event has no field"),
        ("by = service, service\nsilence = 1m", "15: by: service is there twice"),
        ("stop = true\nby = tool_name\nfire = count > 1", '8: stop: "by" names nobody'),
        ("stop = true\nsilence = 1m", '8: stop: needs a "fire"'),
        ("window = 0\nfire = count > 1", "10: window: expected 1s or more"),
    ],
)
def test_check_points_at_the_mistake(host, rule, cause):
    stderr = configure(host, rule).command("check", status=2).stderr
    assert f"signalbus.ini:7:{cause}" in stderr.replace(" [plugin rule]:", "")
