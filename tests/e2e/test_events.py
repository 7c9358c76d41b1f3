"""Events in every ordinary form, through `run` and the jsonl plugin."""

import json
import random
import subprocess
import time
from decimal import Decimal

import pytest
from harness import BINARY, call, generated, lines, parse_lines

MIB = 1 << 20
THREE = [
    {"type": "Note", "n": n, "text": 'a "}" \\', "list": [{"x": 1}, {"y": 2}]} for n in range(3)
]
ONE_A_LINE = lines(THREE).decode()


@pytest.fixture
def echo(host):
    """Gives the events that come out, and stderr."""

    def run(events, status=0, settings=""):
        done = host.configure("[plugin jsonl]", settings).run(events, status)
        return parse_lines(done.stdout), done.stderr

    return run


def without(event, *names):
    return {name: value for name, value in event.items() if name not in names}


def test_defaults_are_filled_in(echo):
    model = {"model": "", "agent_id": None, "agent_class": None, "agent_name": ""}
    tool = {"tool_name": "", "tool_use_id": "", "agent_id": None}
    timed = {"duration_ms": 0.0}
    ended = {"stop_reason": "unknown", "cost_source": "unpriced", **timed}
    expected = {
        "ModelCallStarted": {**model, "messages_count": 0, "input_tokens_estimate": 0},
        "ModelCallComplete": {
            **model, **ended, "usage": None, "cost_usd": None, "total_tokens": 0, "turns": 1,
            "cost_note": "no usage",
        },
        "ToolCallStarted": {**tool, "input": {}, "cache_hit": False},
        "ToolCallComplete": {**tool, **timed, "success": True, "error": None},
        "AgentRunComplete": {
            **without(model, "model"), **ended, "agent_id": "", "turns": 0,
            "total_usage": None, "total_cost_usd": None, "cost_note": "run has no priced calls",
        },
        "ModelCallFailed": {**model, **timed, "error": None},
        "Custom": {},
    }  # fmt: skip
    events, _ = echo([{"type": name} for name in expected])
    assert {e["type"]: without(e, "type", "seq", "ts") for e in events} == expected
    assert [e["seq"] for e in events] == list(range(1, 8))


def test_output_reads_back_the_same_and_keeps_every_field(host):
    host.configure("[plugin jsonl]")
    source = generated(3000, seed=7)
    first = host.run(source).stdout
    assert host.run(first).stdout == first
    for given, written in zip(parse_lines(source.decode()), parse_lines(first), strict=True):
        for name, value in given.items():
            is_usage = name.endswith("usage")
            assert written[name] == (written[name] | value if is_usage else value)


FORMS = {
    "crlf": ONE_A_LINE.replace("\n", "\r\n"),
    "cr": ONE_A_LINE.replace("\n", "\r"),
    "bom": "\ufeff" + ONE_A_LINE,
    "concatenated-files": ONE_A_LINE.replace("\n", "\n\ufeff"),
    "blank-lines": "\n \n" + ONE_A_LINE.replace("\n", "\n\t\n"),
    "no-final-newline": ONE_A_LINE.rstrip(),
    "side-by-side": ONE_A_LINE.replace("\n", ""),
    "indented": "  " + ONE_A_LINE.replace("\n", "\n  "),
    "array": json.dumps(THREE),
    "pretty-array": json.dumps(THREE, indent=2),
    "flush-left-array": json.dumps(THREE, indent=0),
    "pretty-objects": "\n".join(json.dumps(event, indent=2) for event in THREE),
    "array-a-line": "".join(json.dumps([event]) + "\n" for event in THREE),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms(echo, form):
    assert [without(event, "seq", "ts") for event in echo(FORMS[form])[0]] == THREE


def test_a_stream_may_be_cut_anywhere(host):
    text = "\n".join(FORMS.values()).encode()
    host.configure("[plugin jsonl]")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BINARY, "run", "-c", host.ini], env=host.env, bufsize=0, **pipes) as run:
        rng, at = random.Random(1), 0
        while at < len(text):
            at += run.stdin.write(text[at : at + rng.randint(1, 9)])
            time.sleep(0.0005)
        events = parse_lines(run.communicate()[0].decode())
    assert [without(event, "seq", "ts") for event in events] == THREE * len(FORMS)


def test_a_large_file_gives_the_same_as_a_pipe(host):
    """A file is decoded by several threads."""
    plain = generated(10000, seed=4)
    pretty = json.dumps(parse_lines(plain.decode())[:2000], indent=1).encode()
    content = plain + b'{"cut\n' + plain + pretty + b"\n" + plain + b"junk\n" + plain
    (host.folder / "stdin").write_bytes(content)
    host.configure("[plugin jsonl]")
    piped, read = host.run(content, status=1), host.command("run", "stdin", status=1)
    assert (read.stdout, read.stderr) == (piped.stdout, piped.stderr)
    assert read.stdout.count("\n") == 42000 and "stdin:10001:" in read.stderr


@pytest.mark.parametrize(
    "name", ["model_call_complete", "model-call.COMPLETE", "ModelCallComplete"]
)
def test_type_names_match_loosely(echo, name):
    events, _ = echo([{"type": name}, {"model": "m", "signal_type": name}])
    assert [event["type"] for event in events] == ["ModelCallComplete"] * 2


def test_numbers_may_be_strings(host):
    event = call(cost_usd="1234567.000000000001", turns="2", usage={"input_tokens": "5.0"}, id=12)
    out = json.loads(host.configure("[plugin jsonl]").run([event]).stdout, parse_float=Decimal)
    assert out["cost_usd"] == Decimal("1234567.000000000001")
    assert (out["turns"], out["usage"]["input_tokens"], out["id"]) == (2, 5, "12")


def test_times(echo):
    expected = {
        "2027-07-01T12:00:00Z": "2027-07-01T12:00:00.000Z",
        "2027-07-01 12:00:00.5+02:00": "2027-07-01T10:00:00.500Z",
        "2027-07-01t12:00:00.123456789123-0130": "2027-07-01T13:30:00.123456789Z",
        "2027-07-01 12:00:00": "2027-07-01T10:00:00.000Z",
        "2027-01-01T12:00": "2027-01-01T11:00:00.000Z",
        "2028-02-29T23:59:59.000001Z": "2028-02-29T23:59:59.000001Z",
        1800000000: "2027-01-15T08:00:00.000Z",
        1800000000.25: "2027-01-15T08:00:00.250Z",
        "1800000000001": "2027-01-15T08:00:00.001Z",
        1800000000000001: "2027-01-15T08:00:00.000001Z",
        1800000000000000001: "2027-01-15T08:00:00.000000001Z",
    }
    events, _ = echo([{"type": "T", "ts": ts} for ts in expected], 0, "timezone = Europe/Berlin")
    assert [event["ts"] for event in events] == list(expected.values())


def test_awkward_values_do_not_cost_the_event(host):
    big = "1" + "0" * 29
    text = (
        f'{{"type":"ToolCallStarted","input":{{"n":{big},"s":"\\ud83d","f":NaN,"e":1e999}}}}\n'
        '{"type":"ToolCallComplete","error":"half \\ud83d, whole \\ud83d\\ude80, nul \\u0000"}\n'
        f'{{"type":"ToolCallComplete","error":{{"code":{big}}}}}\n'
    )
    out = host.configure("[plugin jsonl]").run(text).stdout
    assert f'"input":{{"n":{big},"s":"\\ud83d","f":null,"e":1e999}}' in out
    errors = [event["error"] for event in parse_lines(out)[1:]]
    assert errors == ["half \ufffd, whole 🚀, nul \0", f'{{"code":{big}}}']


def test_nan_stands_for_a_missing_value(echo):
    event = echo([call(duration_ms=float("nan"), agent_name=float("nan"))])[0][0]
    assert (event["duration_ms"], event["agent_name"], event["cost_usd"]) == (0, "", 0.001)


def test_null_differs_from_empty_and_unknown_fields_are_kept(echo):
    given = call(agent_id="", agent_class=None, labels={"team": "a", "n": 1}, mine={"k": [1]})
    event = echo([given])[0][0]
    assert (event["agent_id"], event["agent_class"]) == ("", None)
    assert (event["labels"], event["mine"]) == ({"team": "a", "n": "1"}, {"k": [1]})


BAD = [
    ('{"type":"ModelCallComplete","model":"SECRET', "cut short"),
    ('{"type":"ModelCallComplete","usage":{"SECRET":', "cut short"),
    ("SECRET is not JSON", "expected a JSON object"),
    ("// SECRET", "no comments"),
    ('{"SECRET":1}', "field type"),
    ('{"type":"A","type":"SECRET"}', "field type"),
    ('{"type":"T","x":SECRET}', "expected a value"),
    ('{"type":"T","x":01}', "expected a value"),
    ('{"type":"T","x":"\\qSECRET"}', "bad escape"),
    ('{"type":"T","x":1,}', "expected a key"),
    ('{"type":"T","ts":"SECRET"}', "field ts"),
    ('{"type":"T","ts":"2027-02-29T00:00:00Z"}', "field ts"),
    ('{"type":"T","labels":["SECRET"]}', "field labels"),
    ('{"type":"ModelCallComplete","cost_usd":"SECRET"}', "field cost_usd"),
    ('{"type":"ModelCallComplete","cost_usd":-1}', "negative"),
    ('{"type":"ModelCallComplete","cost_usd":Infinity}', "field cost_usd"),
    ('{"type":"ModelCallComplete","cost_usd":1e7}', "cannot exceed"),
    ('{"type":"ModelCallComplete","model":["SECRET"]}', "field model"),
    ('{"type":"ModelCallComplete","usage":{"input_tokens":1.5}}', "field usage"),
    ('{"type":"ToolCallComplete","success":"SECRET"}', "field success"),
    ('{"type":"T","x":' + "[" * 128 + "]" * 128 + "}", "limit of 128"),
]


def test_a_bad_event_is_refused_alone_and_never_quoted(echo):
    text = "".join(f'{bad}\n{{"type":"Good"}}\n' for bad, _ in BAD).encode()
    events, stderr = echo(text + b'{"type":"T","x":"\xff"}', status=1)
    assert [event["type"] for event in events] == ["Good"] * len(BAD)
    causes = [cause for _, cause in BAD] + ["not UTF-8"]
    for index, (message, cause) in enumerate(zip(stderr.splitlines(), causes, strict=False)):
        assert f"stdin:{2 * index + 1}: " in message and cause in message
    assert "SECRET" not in stderr and f"{len(causes)} events were refused" in stderr


def test_bad_items_of_an_array_are_refused_alone(echo):
    events, stderr = echo('[\n {"type":"A"},\n 5,\n {"type":"cut\n {"type":"B"},\n"x]"', status=1)
    assert [event["type"] for event in events] == ["A", "B"]
    assert all(part in stderr for part in ("stdin:3:", "stdin:4:", "stdin:6:", "not closed"))


def test_limits_are_exact(echo):
    def of_size(size):
        return '{"type":"T","x":"' + "a" * (size - 19) + '"}\n'

    deep = '{"type":"Deep","x":' + "[" * 127 + "]" * 127 + "}\n"
    text = of_size(8 * MIB) + of_size(8 * MIB + 1) + of_size(30 * MIB) + deep
    events, stderr = echo(text, status=1)
    assert [event["type"] for event in events] == ["T", "Deep"]
    assert stderr.count("limit of 8 MiB") == 2 and "stdin:3:" in stderr


def test_a_foreign_file_gets_one_message(echo):
    events, stderr = echo(ONE_A_LINE.encode("utf-16"), status=1)
    assert events == [] and "UTF-16" in stderr and stderr.count("\n") == 1


def test_only_the_same_service_type_and_id_is_a_duplicate(echo):
    first = {"type": "A", "id": "1", "service": "s"}
    others = [first | {"type": "B"}, first | {"service": "t"}, first | {"id": "2"}]
    no_id = [{"type": "A"}, {"type": "A", "id": ""}, {"type": "A", "id": None}] * 2
    events, stderr = echo([first, first | {"n": 2}, *others, *no_id])
    assert len(events) == 10 and "n" not in events[0]
    assert "1 repeated event was counted only once" in stderr


def test_ids_leave_the_window(echo):
    ids = [*range(200), 199, 100, 0]
    events, _ = echo([{"type": "A", "id": n} for n in ids], settings="dedup_window = 100")
    assert [event["id"] for event in events[200:]] == ["0"]


def test_what_python_can_parse_we_read_the_same(echo):
    rng = random.Random(5)

    def value(depth):
        scalars = [None, True, rng.randint(-(10**25), 10**25), rng.uniform(-1e9, 1e9)]
        text = "".join(rng.choices('a"\\/\n\0{}[],: é\u2028🚀', k=rng.randint(0, 70)))
        if depth == 0 or rng.random() < 0.4:
            return rng.choice([*scalars, text])
        items = [value(depth - 1) for _ in range(rng.randint(0, 4))]
        return items if rng.random() < 0.5 else {f"{text}{i}": x for i, x in enumerate(items)}

    given = [
        {"type": "ToolCallStarted", "input": [value(4)], "tool_name": json.dumps(value(1))}
        for _ in range(500)
    ]
    styles = [{"indent": rng.choice([None, 1]), "ensure_ascii": rng.random() < 0.5} for _ in given]
    events, _ = echo("\n".join(json.dumps(e, **s) for e, s in zip(given, styles, strict=True)))
    assert [{name: event[name] for name in given[0]} for event in events] == given
