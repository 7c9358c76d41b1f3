"""`when` filters and templates."""

import pytest
from harness import call

EVENTS = [
    call(id="a", model="claude-opus", cost_usd=0.5, labels={"team": "search"}, ts=1800000000),
    call(id="b", model="gpt-4o", cost_usd="0.500000000001", usage={"output_tokens": 9}, ts=1),
    call(id="c", model="nobody-knows", cost_usd=None, agent_id="", ts=1),
    {"type": "ToolCallComplete", "id": "d", "success": False, "duration_ms": 1.5, "ts": 1},
    {"type": "ToolCallStarted", "id": "e", "input": {"q": {"n": [4, "x"]}, "a.b": 1}, "ts": 1},
    {"type": "Mine", "id": "f", "model": "claude-x", "level": 3, "ts": 1},
]

FILTERS = {
    "cost_usd > 0.5": "b",
    "cost_usd >= $0.5": "ab",
    "0.5 == cost_usd": "a",
    "cost_usd < 100": "ab",
    'type == "model_call_complete" and cost_usd == null': "c",
    "cost_source = 'unpriced'": "c",
    'cost_usd > 0.1 and labels.team == "search"': "a",
    'labels.team != "search"': "bcdef",
    'model ~ "claude-*"': "af",
    'model matches "gpt-?o" OR model !~ "*"': "bde",
    "success\u00a0==\u00a0false": "d",
    "not (cost_usd or duration_ms) && !labels.team": "cef",
    'id == "a" or id == "b" and cost_usd < 0': "a",
    'agent_id == ""': "c",
    "usage.output_tokens > 8.5": "b",
    'input.q.n.0 == 4 and input.q.n.1 == "x" and input.a.b == 1': "e",
    "extra.level >= 3": "f",
    'ts > "2027-01-01T00:00:00Z"': "a",
    "seq > turns": "bc",
}


def test_filters(host, plugins):
    sections = (
        f"[plugin p{n}]\nuse = {plugins['probe']}\nfile = p{n}\nwhen = {text}\n"
        for n, text in enumerate(FILTERS)
    )
    host.configure("".join(sections)).run(EVENTS)
    assert {text: "".join(host.probed(f"p{n}")) for n, text in enumerate(FILTERS)} == FILTERS


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("when = turns > 1 and cost_us > 1", ':22: when: an event has no field "cost_us"'),
        ("when = cost_usd > 5\non = AgentRunComplete", 'did you mean "total_cost_usd"'),
        ("when = limit_us > 5\non = BudgetExceeded", 'did you mean "limit_usd"'),
        ("when = usage.output > 1", "usage has no count"),
        ('when = type == "ModelCallCompleted"', 'did you mean "ModelCallComplete"'),
        ('when = cost_source == "guess"', 'did you mean "guessed"'),
        ("when = model == opus", ":17: when: text needs quotes"),
        ("when = model > 5", "model is text, and 5 is a number"),
        ('when = "model" == "x"', "field names take no quotes"),
        ("when = duration_ms > 5s", ":22: when"),
        ("when = (success", 'expected "and", "or" or ")"'),
        ("when = success success", ":16: when"),
        ("when =", ":7: when"),
        ("when = " + "(" * 100, "limit of 64"),
    ],
)
def test_check_points_at_a_bad_filter(host, option, cause):
    stderr = host.configure(f"[plugin jsonl]\n{option}").command("check", status=2).stderr
    assert "signalbus.ini:6:" in stderr and cause in stderr.replace(" [plugin jsonl]:", "")


@pytest.fixture
def render(host, plugins):
    return lambda options: host.configure(f"[plugin p]\nuse = {plugins['render']}\n{options}")


def test_templates(render):
    host = render(
        "on = ModelCallComplete, Mine\n"
        'text = {"a":{"b":{seq}}} {{x}} {cost_usd} {cost_usd:.1f} {duration_ms:.0f} {ts} {level}'
    )
    event = call(cost_usd=1.25, duration_ms=2.7, ts=1800000000, level=[1, True])
    assert host.run([event]).stdout == (
        '{"a":{"b":1}} {x} 1.25 1.3 3 2027-01-15T08:00:00.000Z [1, true]\n'
    )


@pytest.mark.parametrize(
    ("escape", "expected"),
    [
        ("line", '<"{ts}%n\\n<!channel>&>'),
        ("json", '<\\"{ts}%n\\n<!channel>&>'),
        ("markup", '<"{ts}%n\n&lt;!channel&gt;&amp;>'),
    ],
)
def test_only_values_are_escaped(render, escape, expected):
    host = render(f"text = <{{model}}>\nescape = {escape}")
    assert host.run([call(model='"{ts}%n\n<!channel>&')]).stdout == expected + "\n"


def test_check_points_at_a_bad_template(render):
    stderr = render("text = spent {cost}").command("check", status=2).stderr
    assert "signalbus.ini:7:14: [plugin p]: text: " in stderr
