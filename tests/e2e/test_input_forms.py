"""Events as people write them, and as loggers and containers wrap them."""

import gzip
import json
import subprocess

import pytest
from harness import BINARY, call, lines, parse_lines, wait_for

TIME = "2027-01-01T09:30:00Z"
STORED_TIME = "2027-01-01T09:30:00"
ARCHIVE = "[plugin jsonl]\nfile = out.jsonl"
CALLS = [call(id=f"call-{number}", note="é" * 40) for number in range(3)]
TEXTS = [json.dumps(event, ensure_ascii=False) for event in CALLS]


def read(host, events, status=0):
    done = host.configure("[plugin jsonl]\nfile = -").run(events, status)
    return parse_lines(done.stdout), done.stderr


def one(host, **fields):
    [event], _ = read(host, [{"type": "ModelCallComplete", **fields}])
    return event


@pytest.mark.parametrize("kind", ["ModelCallComplete", "Deployed"])
def test_the_time_has_other_names_and_they_are_kept(host, kind):
    given = [{"timestamp": TIME}, {"time": 1798795800000}, {"@timestamp": TIME, "ts": None}]
    events, _ = read(host, [{"type": kind, **fields} for fields in given])
    assert [event["ts"][:19] for event in events] == [STORED_TIME] * 3
    assert events[0]["timestamp"] == TIME


def test_the_own_name_wins_and_a_value_that_does_not_fit_is_only_kept(host):
    assert one(host, timestamp="2020-01-01T00:00:00Z", ts=TIME)["ts"][:19] == STORED_TIME
    event = one(host, time=0.53, durationMs="fast", cost_usd=1, costUsd=2)
    assert event["ts"] > "2025"
    assert (event["duration_ms"], event["durationMs"], event["cost_usd"]) == (0, "fast", 1)


def test_camel_case_is_read(host):
    event = one(host, costUSD=0.5, agentName="a", AgentID="r", durationMs=7, modelName="m")
    wanted = {"cost_usd": 0.5, "agent_name": "a", "agent_id": "r", "duration_ms": 7, "model": "m"}
    assert wanted.items() <= event.items()
    [run], _ = read(host, [{"eventType": "agentRunComplete", "totalCostUsd": 2}])
    assert (run["type"], run["total_cost_usd"]) == ("AgentRunComplete", 2)


@pytest.mark.parametrize(
    "counts",
    [
        {"input_tokens": 1000, "output_tokens": 100, "cache_read_tokens": 0, "max_tokens": 4096},
        {"promptTokens": 1000, "completionTokens": 100, "total_tokens": 1100, "prompt": "7"},
        {"usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100}},
        {"tokens": {"input": 1000, "output": 100}},
    ],
)
def test_counts_outside_usage_are_priced(host, counts):
    event = one(host, model="claude-sonnet-4-5", **counts)
    assert (event["cost_usd"], event["cost_source"]) == (0.0045, "computed")
    assert read(host, [event])[0] == [event]


def test_an_unknown_count_outside_usage_makes_a_guess(host):
    event = one(host, model="claude-sonnet-4-5", input_tokens=1, output_tokens=1, dream_tokens=5)
    assert event["cost_note"] == "unknown count: dream_tokens"


def test_a_custom_event_keeps_its_own_fields(host):
    own = {"events": [call()], "traceId": "t", "ID": 1, "input_tokens": 5, "log": "{}\n"}
    own |= {"stream": "stdout", "sessionId": "s", "uuid": "u", "message": "hi", "timestamp": TIME}
    events, stderr = read(host, [{"type": kind, **own} for kind in ("user", "assistant")])
    assert [{key: event[key] for key in own} for event in events] == [own, own]
    assert not any("trace_id" in event or "id" in event for event in events)
    assert not stderr


def docker(text, stream="stdout"):
    return json.dumps({"log": text, "stream": stream, "time": TIME}) + "\n"


def cri(text, stream="stdout"):
    tag = b"F" if text.endswith(b"\n") else b"P"
    return b" ".join([TIME.encode(), stream.encode(), tag, text.rstrip(b"\n")]) + b"\n"


def interleaved(wrap, texts):
    """The first two are split, and their parts take turns on the two streams."""
    out, err, last = texts
    parts = [(out[:30], "stdout"), (err[:9], "stderr"), (out[30:101], "stdout")]
    parts += [(out[101:], "stdout"), (err[9:], "stderr"), (last, "stdout")]
    return b"".join(lines(wrap(*part)) for part in parts)


def prefixed(prefix):
    return "".join(f"{prefix}{text}\n" for text in TEXTS)


FORMS = {
    "docker": interleaved(docker, [text + "\n" for text in TEXTS]),
    "cri": interleaved(cri, [f"{text}\n".encode() for text in TEXTS]),
    "docker, no newlines": "".join(map(docker, TEXTS)),
    "a prefix in docker": "".join(docker(f"INFO:root:{text}\n") for text in TEXTS),
    "python's prefix": prefixed("2027-01-01 09:30:00,123 INFO agent "),
    "brackets": prefixed("[2027-01-01 10:30:00 +0100] [worker{1}] INFO: "),
    "compose": prefixed(f"agent-1  | {TIME} "),
    "a list": json.dumps({"time": TIME, "events": CALLS, "count": 3}, indent=2) + "\n",
    "shipped": lines([{"events": [{"timestamp": TIME, "message": text} for text in TEXTS]}]),
}


def assert_all_calls(events):
    assert [(event["id"], event["note"], event["ts"][:19]) for event in events] == [
        (event["id"], event["note"], STORED_TIME) for event in CALLS
    ]


@pytest.mark.parametrize("form", FORMS)
def test_wrapped_events_are_read_and_dated(host, form):
    assert_all_calls(read(host, FORMS[form])[0])


def test_every_input_reads_them(host):
    host.configure(ARCHIVE, "follow = in/*.log").start()
    (host.folder / "in").mkdir()
    for number, text in enumerate(FORMS.values()):
        marked = lines(text).replace(b"test-model", b"test-mod%02d" % number)
        without_ids = marked.replace(b'"id', b'"no')
        (host.folder / f"in/{number}.log").write_bytes(without_ids)
        assert host.post(without_ids)["accepted"] == 3
        receipt = host.command("emit", stdin=gzip.compress(without_ids)).stdout
        assert json.loads(receipt)["accepted"] == 3
    wait_for(lambda: len(host.read_json("out.jsonl")) == 9 * len(FORMS))


def test_a_split_line_outlasts_a_restart(host):
    first, *rest = FORMS["cri"].splitlines(keepends=True)
    log = host.folder / "pod.log"
    log.write_bytes(cri(lines([call(id="before")])) + first)
    host.configure(ARCHIVE, "follow = pod.log").start()
    wait_for(lambda: host.read_json("out.jsonl"))
    host.stop()
    with log.open("ab") as file:
        file.writelines(rest)
    host.start()
    wait_for(lambda: len(host.read_json("out.jsonl")) == 4)
    assert_all_calls(host.read_json("out.jsonl")[1:])


def test_what_is_no_event_is_refused_at_its_line(host):
    good = TEXTS[0]
    text = f'# {good}\n// {good}\nens":5,"input":{good}\nINFO started\n{docker("plain")}'
    text += docker(" text\n") + '{"events":[\n{"type":"ToolCallStarted"},\n{"type":5}]}\n'
    events, stderr = read(host, text, status=1)
    assert [event["type"] for event in events] == ["ToolCallStarted"]
    assert [line.split(":")[2] for line in stderr.splitlines()[:-1]] == list("123469")


def test_a_list_may_be_larger_than_an_event(host):
    events = [{"type": "Padded", "text": "x" * 100_000}] * 90
    text = json.dumps({"batch": 1, "events": events, "end": {"a": "]"}}) + "\n" + TEXTS[0]
    (host.folder / "list.json").write_text(text)
    host.configure("[plugin jsonl]\nfile = -")
    assert host.command("run", "list.json").stdout.count("\n") == 91


def test_a_compressed_file_is_the_same_file(host):
    text = lines([call()] * 3)
    (host.folder / "a.jsonl").write_bytes(text)
    (host.folder / "a.jsonl.gz").write_bytes(gzip.compress(text[:50]) + gzip.compress(text[50:]))
    (host.folder / "cut.gz").write_bytes(gzip.compress(text)[:-9])
    host.configure("[plugin ledger]\nfile = ledger.db")
    for name in ("a.jsonl.gz", "a.jsonl", "a.jsonl.gz"):
        host.command("run", name)
        report = host.command("report", "--by", "model", "--format", "json").stdout
        assert json.loads(report)["rows"][0]["calls"] == 3
    assert (
        "cut.gz: its compressed data ends early" in host.command("run", "cut.gz", status=1).stderr
    )


def test_a_near_miss_is_named_once_and_still_delivered(host):
    turn = {"type": "AgentTurnComplete", "agent_id": "r", "turn": 1}
    events, stderr = read(host, [call(type="ModelCallCompleted")] * 2 + [turn])
    assert len(events) == 3
    [message] = stderr.splitlines()
    assert '"ModelCallCompleted"' in message
    assert 'did you mean "ModelCallComplete"?' in message


def test_a_bare_word_is_refused_or_named(host):
    section = "[plugin jsonl]\nfile = -\non = {}\nwhen = {}"
    for when in ("labels.env == prod", "prod != labels.env"):
        host.configure(section.format("ModelCallComplete, Deployed", when))
        assert 'text needs quotes: write "prod"' in host.command("check", status=2).stderr
    event = {"type": "Deployed", "env": "prod", "wanted": "prod"}
    done = host.configure(section.format("Deployed", "env == prod")).run([event] * 2)
    assert done.stderr.count("text needs quotes") == 1
    done = host.configure(section.format("Deployed", "env == wanted")).run([event])
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


def test_a_variable_without_braces_is_named(host):
    host.env["PAGER_TOKEN"] = "hunter2"
    hook = "[plugin webhook]\nurl = http://127.0.0.1:9/\non = PluginFailed\nheader.Authorization = "
    stderr = host.configure(hook + "Bearer $PAGER_TOKEN").command("check", status=2).stderr
    assert "write ${PAGER_TOKEN}" in stderr
    assert "hunter2" not in stderr
    stderr = host.configure(hook + "Bearer $NOT_SET").command("check").stderr
    assert "write ${NAME}" in stderr
    assert "NOT_SET" not in stderr


@pytest.mark.parametrize(
    "section",
    [
        "[plugin exec]\ncommand = sh -c 'echo $HOME'",
        '[plugin exec]\ncommand = bash -ec "echo $HOME"',
        "[plugin exec]\ncommand = awk '{print $NF}'\nenv.KEY = pa$WORD$word",
        "[plugin budget]\nlimit = $10",
    ],
)
def test_a_dollar_that_is_meant_gets_no_message(host, section):
    assert "environment" not in host.configure(section).command("check").stderr


SPLIT = [TEXTS[0] + "\n", TEXTS[1][:30], TEXTS[1][30:] + "\n"]
PAUSING = {
    "lines": "".join(SPLIT),
    "pretty": "".join(json.dumps(event, indent=2) + "\n" for event in CALLS[:2]),
    "docker": lines([{"log": part, "stream": "stdout"} for part in SPLIT]).decode(),
    "cri": f"{TIME} stdout F {SPLIT[0]}{TIME} stdout P {SPLIT[1]}\n{TIME} stdout F {SPLIT[2]}",
}


@pytest.mark.parametrize("form", PAUSING)
def test_emit_waits_for_the_rest_of_an_event(host, form):
    host.configure(ARCHIVE, "request_timeout = 200ms").start()
    text = PAUSING[form].encode()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BINARY, "emit", "-c", host.ini], env=host.env, **pipes) as emit:
        emit.stdin.write(text[:-20])
        emit.stdin.flush()
        wait_for(lambda: host.read_json("out.jsonl"))
        with pytest.raises(subprocess.TimeoutExpired):
            emit.wait(1.5)
        receipt, _ = emit.communicate(text[-20:-1])
    assert (json.loads(receipt)["accepted"], emit.returncode) == (2, 0)


def test_times_as_loggers_write_them(host):
    given = [
        {"timestamp": "2027/01/01 09:30:00"},
        {"time": "2027-01-01 10:30:00.5 +0100 CET"},
        {"timestamp": "2027-01-01 09:30:00 GMT"},
        {"asctime": "2027-01-01 09:30:00,123"},
        {"createdAt": TIME},
        {"created_at": "2020-01-01T00:00:00Z", "timestamp": TIME},
        {"time": TIME, "datetime": "2020-01-01T00:00:00Z"},
    ]
    text = lines([call(**fields) for fields in given]).decode()
    text += f"2027/01/01 09:30:00 {json.dumps(call())}\n"
    text += json.dumps({"date": 1798795800.5, "log": json.dumps(call())})
    events, log = read(host, text)
    assert [event["ts"][:19] for event in events] == [STORED_TIME] * 9
    assert "not understood" not in log


def test_a_timestamp_that_is_not_understood_is_named_once(host):
    events, log = read(host, [call(timestamp="01/02/2027 09:30")] * 2)
    assert len(events) == 2 and log.count("timestamp is not understood") == 1


def test_a_monotonic_timestamp_is_no_mistake(host):
    events, log = read(host, [call(timestamp=2424.060639098)])
    assert len(events) == 1 and log == ""


def test_text_after_the_event_and_a_parsed_line_in_a_wrapper(host):
    text = f"{TIME} INFO {TEXTS[0]} (app.py:12)\n[{TIME}] app.INFO: call {TEXTS[1]} []\n"
    events, _ = read(host, text + json.dumps({"timestamp": TIME, "jsonPayload": CALLS[2]}))
    assert [(e["id"], e["ts"][:19]) for e in events] == [(c["id"], STORED_TIME) for c in CALLS]
    assert read(host, f"INFO {TEXTS[0]} {TEXTS[1][:20]}\n", status=1)[0] == []


def test_counts_beside_an_empty_usage_are_read(host):
    assert one(host, usage={}, input_tokens=7, output_tokens=1)["usage"]["input_tokens"] == 7


OURS = {"input_tokens": 1000, "output_tokens": 100}
OPENAI = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.mark.parametrize(
    ("usage", "beside", "note"),
    [
        (OURS, {"cache_read_tokens": 5000}, None),
        (OPENAI, {"cached_tokens": 800, "reasoning_tokens": 50}, None),
        ({"input_tokens": 1000}, {"outputTokens": 100}, None),
        ({"service_tier": "standard"}, OURS, None),
        (OURS, {"output_tokens": 900}, "counts disagree: output_tokens"),
        (OURS, {"dream_tokens": 5}, "unknown count: dream_tokens"),
    ],
)
def test_counts_beside_a_usage_add_to_it_or_make_a_guess(host, usage, beside, note):
    event = one(host, model="claude-sonnet-4-5", usage=usage, **beside)
    inside = one(host, model="claude-sonnet-4-5", usage=usage | beside)
    assert (event["cost_usd"], event.get("cost_note")) == (inside["cost_usd"], note)
    assert event["cost_source"] == ("guessed" if note else "computed")
    assert read(host, [event])[0] == [event]


def test_counts_that_repeat_the_usage_change_nothing(host):
    fields = {"model": "claude-sonnet-4-5", "usage": OURS | {"cache_read_input_tokens": 800}}
    beside = {"input_tokens": 1800, "cached_tokens": 800, "total_tokens": 1100, "max_tokens": 9}
    assert one(host, **fields, **beside)["usage"] == one(host, **fields)["usage"]


def test_a_call_under_a_name_of_its_own_is_named(host):
    given = [
        call(type="ModelCall"),
        {"type": "llm_call", "model": "m", "input_tokens": 5},
        {"type": "CallQueued", "model": "m", "max_tokens": 5},
    ]
    events, log = read(host, given)
    assert len(events) == 3 and log.count('did you mean "ModelCallComplete"') == 2
    assert "CallQueued" not in log
