"""The session files of the coding CLIs. tests/live/run-clis made the recordings."""

import gzip
import json
import os
import random
import shutil
import subprocess

import pytest
from harness import ROOT, assert_sane, call, lines, parse_lines, wait_for
from session_checks import PLUGINS, assert_no_text_is_kept, report, reported_usage, true_usage

DATA = ROOT / "tests/e2e/data/sessions"
CURRENT = ["claude-code", "codex", "gemini-cli"]
TIME = "2027-01-01T09:30:00Z"


def calls_of(name):
    return parse_lines((DATA / name / "calls.jsonl").read_text())


def logs_of(name):
    return sorted((DATA / name / "files").rglob("*.jsonl*"))


def read(host, records, *operands, status=0):
    host.configure(PLUGINS).command("run", *operands, stdin=records, status=status)
    assert_no_text_is_kept(host)
    return host.read_json("out.jsonl")


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


@pytest.mark.parametrize("name", [*CURRENT, "codex-0.131.0"])
def test_a_folder_gives_each_call_once_however_often_it_is_read(host, name):
    for _ in range(2):
        read(host, b"", DATA / name / "files")
        assert reported_usage(host) == true_usage(calls_of(name))
    assert not any(row["guessed_calls"] or row["unpriced_calls"] for row in report(host, "model"))


@pytest.mark.parametrize("name", [*CURRENT, "codex-0.131.0"])
def test_files_may_come_through_one_pipe_in_any_order(host, name):
    paths = logs_of(name) * 2
    random.Random(1).shuffle(paths)
    read(host, b"".join(path.read_bytes() for path in paths))
    assert reported_usage(host) == true_usage(calls_of(name))


@pytest.mark.parametrize("name", [*CURRENT, "codex-0.131.0"])
def test_a_sub_agent_is_a_run_under_its_session(host, name):
    events = read(host, b"", DATA / name / "files")
    calls = of_type(events, "ModelCallComplete")
    task_of = {made["output"]: made["task"] for made in calls_of(name)}
    runs = {task_of[event["usage"]["output_tokens"]]: event for event in calls}
    assert runs["sub"]["parent_agent_id"] == runs["main"]["agent_id"] == runs["resumed"]["agent_id"]
    assert runs.get("forked", runs["sub"])["agent_id"] != runs["main"]["agent_id"]
    ended = [event["agent_id"] for event in of_type(events, "AgentRunComplete")]
    assert sorted(ended) == sorted({event["agent_id"] for event in calls})


def test_tools_have_their_names_and_outcomes(host):
    read(host, b"", DATA / "claude-code/files", DATA / "gemini-cli/files")
    rows = tool_counts(host)
    assert (rows["Read"], rows["Agent"], rows["read_file"]) == ((3, 1), (1, 0), (3, 1))


@pytest.mark.parametrize("order", [1, -1], ids=["files first", "otlp first"])
@pytest.mark.parametrize("name", [*CURRENT, "codex-0.131.0", "gemini-cli-0.36.0"])
def test_a_session_that_also_came_by_otlp_counts_once(host, name, order):
    host.configure(PLUGINS).start()
    for part in ["files", "otlp.jsonl.gz"][::order]:
        host.command("emit", DATA / name / part)
    host.drain()
    assert reported_usage(host) == true_usage(calls_of(name))
    assert_no_text_is_kept(host)


@pytest.mark.parametrize("order", [1, -1], ids=["files first", "otlp first"])
@pytest.mark.parametrize("commands", ["emit run", "run emit", "run run"])
@pytest.mark.parametrize("name", sorted(path.name for path in DATA.iterdir() if path.is_dir()))
def test_a_call_counts_once_in_a_ledger_that_hosts_share(host, name, commands, order):
    host.configure("[plugin ledger]\nfile = ledger.db\n").start()
    for _ in range(2):
        for command, part in zip(
            commands.split(), ["files", "otlp.jsonl.gz"][::order], strict=True
        ):
            host.command(command, DATA / name / part)
            host.drain()
        assert reported_usage(host) == true_usage(calls_of(name))


def test_a_shared_ledger_keeps_the_tier_that_only_the_file_has(host):
    host.configure("[plugin ledger]\nfile = ledger.db\n")
    costs = []
    for part in ("otlp.jsonl.gz", "files"):
        host.command("run", DATA / "codex" / part)
        costs.append(sum(row["cost_usd"] or 0 for row in report(host, "service")))
    assert costs == [0.050276, 0.055361]


@pytest.mark.parametrize(("seconds", "output"), [(0, 100), (0, 5000), (86400, 100)])
def test_a_shared_ledger_pairs_a_call_with_one_copy_at_most(host, seconds, output):
    def told(source, number, seconds=0, output=100):
        names = {"agent_id": "s", "process": "s", "library": f"claude-code/{source}"}
        counts = {"input_tokens": 1000, "output_tokens": output}
        return call(id=f"{source}{number}", ts=1798795800 + seconds, usage=counts, **names)

    host.configure("[plugin ledger]\nfile = ledger.db\n")
    host.command("run", stdin=lines([told("log", 0)]))
    others = [told("session", number, seconds, output) for number in (1, 2)]
    host.command("run", stdin=lines([*others, told("session", 0)]))
    [row] = report(host, "model")
    assert (row["calls"], row["output_tokens"]) == (3, 100 + 2 * output)


def tool_counts(host):
    return {row["tool"]: (row["tool_calls"], row["tool_failures"]) for row in report(host, "tool")}


@pytest.mark.parametrize("order", [1, -1], ids=["files first", "otlp first"])
@pytest.mark.parametrize(
    "name, others",
    [
        ("gemini-cli", {"invoke_agent": (1, 0), "complete_task": (1, 0)}),
        ("gemini-cli-0.36.0", {"generalist": (1, 0)}),
    ],
)
@pytest.mark.parametrize("calls_between", [0, 4000])
def test_a_tool_call_that_has_no_id_in_otlp_counts_once(host, name, others, order, calls_between):
    host.configure(PLUGINS, "call_memory = 1MiB")
    for part in ["files", "otlp.jsonl.gz"][::order]:
        host.start()
        for _ in range(2):
            host.command("emit", DATA / name / part)
        host.post([call(id=f"{part}{number}", note="x" * 200) for number in range(calls_between)])
        host.drain()
        host.stop()
    assert tool_counts(host) == {"read_file": (3, 1), **others}


def test_equal_tool_calls_are_paired_only_within_their_session_and_time(host):
    def logged(session, second):
        facts = {"event.name": "gemini_cli.tool_call", "session.id": session, "function_name": "ls"}
        facts |= {"prompt_id": f"{session}########1", "duration_ms": "500", "success": "true"}
        attributes = [{"key": key, "value": {"stringValue": text}} for key, text in facts.items()]
        return {"timeUnixNano": str(int((1798795800 + second) * 1e9)), "attributes": attributes}

    use = {"name": "ls", "status": "success", "timestamp": "2027-01-01T09:30:02Z"}
    message = {"id": "m", "type": "gemini", "timestamp": TIME, "content": ""}
    message["toolCalls"] = [{"id": f"t{number}", **use} for number in range(4)]
    (host.folder / "s.jsonl").write_bytes(lines([{"sessionId": "s", "projectHash": "p"}, message]))
    copies = [logged("s", 1), logged("s", 1.25), logged("s", 1.5)]
    records = [*copies, logged("s", 9), logged("other", 1)]
    read(host, [{"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}], "s.jsonl", "-")
    assert tool_counts(host) == {"ls": (6, 0)}


@pytest.mark.parametrize("order", [1, -1], ids=["files first", "otlp first"])
def test_sessions_count_once_long_after_their_calls_are_forgotten(host, order):
    first, second = ["files", "otlp.jsonl.gz"][::order]
    host.configure(PLUGINS, "call_memory = 1MiB").start()
    host.command("emit", *(DATA / name / first for name in CURRENT))
    host.post([call(id=number, note="x" * 200) for number in range(4000)])
    host.stop()
    host.start().command("emit", *(DATA / name / second for name in CURRENT))
    host.drain()
    usage = reported_usage(host)
    del usage["test-model"]
    assert usage == true_usage([made for name in CURRENT for made in calls_of(name)])


def test_a_count_from_the_start_of_a_stream_makes_a_guess(host):
    calls = of_type(read(host, b"", DATA / "claude-code-2.1.50/files"), "ModelCallComplete")
    assert [event["cost_note"] for event in calls] == ["missing count: output_tokens"] * 9


@pytest.mark.parametrize(
    "transform", ["", "\n[transform t]\nhash = tool_name, agent_name"], ids=["plain", "transformed"]
)
def test_a_followed_folder_outlasts_kills_at_any_line(host, transform):
    folder = host.folder / "logs"
    host.configure(PLUGINS + transform, "follow = logs")
    names = [*CURRENT, "codex-0.131.0"]
    paths = [path for name in names for path in (DATA / name / "files").rglob("*.json*")]
    for third in range(3):
        for path in paths:
            copy = folder / path.relative_to(DATA)
            copy.parent.mkdir(parents=True, exist_ok=True)
            text = path.read_bytes()
            with copy.open("ab") as file:
                file.write(text[len(text) * third // 3 : len(text) * (third + 1) // 3])
        before = len(host.read_json("out.jsonl"))
        host.start()
        wait_for(lambda before=before: len(host.read_json("out.jsonl")) > before)
        if third < 2:
            [host.stop, host.kill][third]()
    wanted = true_usage([made for name in names for made in calls_of(name)])
    wait_for(lambda: reported_usage(host) == wanted)
    assert all(
        event["tool_name"] for event in of_type(host.read_json("out.jsonl"), "ToolCallComplete")
    )
    assert "refused" not in host.read("stderr")
    host.stop()
    kept = (host.folder / "state/followed").read_bytes()
    assert any(model.encode() in kept for model in wanted) != bool(transform)
    assert_no_text_is_kept(host)


@pytest.mark.parametrize("is_down", [False, True])
def test_a_followed_file_that_gemini_writes_anew_counts_once(host, is_down):
    def delivered():
        events = host.read_json("out.jsonl")
        return [len(of_type(events, kind)) for kind in ("ModelCallComplete", "ToolCallComplete")]

    [path] = (DATA / "gemini-cli-0.36.0/files").rglob("*.json")
    session = json.loads(path.read_text())
    (host.folder / "logs").mkdir()
    host.configure(PLUGINS, "follow = logs").start()
    for count in range(2, len(session["messages"]) + 1):
        messages = session["messages"][:count]
        now = {**session, "lastUpdated": messages[-1]["timestamp"], "messages": messages}
        if is_down:
            host.stop()
        (host.folder / "logs/session.json").write_text(json.dumps(now, indent=2))
        if is_down:
            host.start()
        calls = sum("tokens" in message for message in messages)
        tools = sum(len(message.get("toolCalls", [])) for message in messages)
        wait_for(lambda wanted=(calls, tools): tuple(delivered()) == wanted)
    assert "refused" not in host.read("stderr")


def claude(kind, **fields):
    return {
        "parentUuid": None,
        "type": kind,
        "uuid": "u",
        "sessionId": "s",
        "timestamp": TIME,
    } | fields


def reply(output, reason="end_turn", request="req_1", name="msg_" + "a" * 24):
    usage = {"input_tokens": 1000, "output_tokens": output}
    message = {"id": name, "model": "claude-sonnet-4-5", "usage": usage, "stop_reason": reason}
    content = [{"type": "text", "text": "PELICAN"}]
    return claude("assistant", requestId=request, message={**message, "content": content})


def test_a_growing_reply_ends_at_its_last_count(host):
    read(host, [reply(1, None), reply(40, None), reply(100), reply(1, None, "req_2")])
    [row] = report(host, "model")
    assert (row["calls"], row["cost_usd"], row["guessed_calls"]) == (1, 0.0045, 0)


def test_calls_under_an_id_that_a_gateway_reuses_stay_apart(host):
    read(host, [reply(100, request=f"req_{number}", name="msg_1") for number in range(3)])
    assert report(host, "model")[0]["calls"] == 3


def test_records_that_were_never_seen_leave_no_trace(host):
    unknown = [{"type": "daydream", "text": "PELICAN"}, {"note": "PELICAN"}]
    later = [{"type": "tool_call_started", "input": "PELICAN"}, claude("Dream", text="PELICAN")]
    large = claude("user", message={"role": "user", "content": "PELICAN" * 1_300_000})
    events = read(host, [*unknown, reply(100), *unknown, *later, large, call(id="own")])
    assert [event["id"] for event in of_type(events, "ModelCallComplete")][1:] == ["own"]


def test_a_damaged_line_is_refused_alone(host):
    text = lines([reply(100, name="msg_1")]) + lines([reply(7)])[:-60] + b"\n" + lines([reply(100)])
    assert len(of_type(read(host, text, status=1), "ModelCallComplete")) == 2


def test_other_files_in_a_folder_are_ignored(host):
    folder = host.folder / "logs"
    folder.mkdir()
    assert "holds no" in host.command("run", folder, status=1).stderr
    (folder / "journal.jsonl").write_bytes(lines([{"type": "result", "result": "PELICAN"}]))
    (folder / "checkpoint.json").write_text('[{"role":"user","parts":["PELICAN"]},')
    (folder / "output.txt").write_bytes(lines([call(note="PELICAN")]))
    assert "no file in" in host.command("run", folder, status=1).stderr
    (folder / "events.jsonl").write_bytes(lines([call(), {"type": "deployed"}]))
    assert [event["type"] for event in read(host, b"", folder)] == ["ModelCallComplete", "deployed"]


def test_emit_keeps_files_apart(host):
    (host.folder / "cut.jsonl").write_bytes(lines([reply(100), reply(200)])[:-60])
    host.configure(PLUGINS).start()
    host.command("emit", "cut.jsonl", '{"type":"deployed"}', status=1)
    host.drain()
    assert [event["type"] for event in host.read_json("out.jsonl")][1:] == ["deployed"]


def codex(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def total(tokens):
    usage = {
        "input_tokens": 10 * tokens,
        "cached_input_tokens": 4 * tokens,
        "output_tokens": tokens,
    }
    return codex("event_msg", type="token_count", info={"total_token_usage": usage})


def test_running_totals_count_once_through_repeats_restarts_and_forks(host):
    parent = [codex("session_meta", id="parent"), codex("turn_context", model="gpt-5")]
    parent += [codex("event_msg", type="token_count", info=None), total(10), total(10), total(30)]
    fork = [codex("session_meta", id="fork", forked_from_id="parent"), *parent, total(70)]
    (host.folder / "parent.jsonl").write_bytes(lines([*parent, total(10)]))
    (host.folder / "fork.jsonl").write_bytes(lines(fork))
    read(host, b"", "parent.jsonl", "fork.jsonl")
    assert reported_usage(host) == {"gpt-5": [4, 480, 320, 0, 80]}


def test_a_gemini_file_may_be_larger_than_an_event(host):
    message = {"type": "gemini", "content": "PELICAN" * 150_000, "model": "gemini-2.5-pro"}
    messages = [{"id": f"m{n}", **message, "tokens": {"input": 5, "output": 1}} for n in range(9)]
    session = {"sessionId": "s", "projectHash": "p", "messages": messages, "summary": "PELICAN"}
    read(host, json.dumps(session, indent=2))
    assert [(row["run"], row["calls"]) for row in report(host, "run")] == [("s", 9)]


def test_sessions_that_codex_has_compressed_are_read(host):
    shutil.copytree(DATA / "codex/files", host.folder / "logs")
    subprocess.run(["zstd", "-qr", "--rm", host.folder / "logs"], check=True)
    read(host, b"", "logs")
    assert reported_usage(host) == true_usage(calls_of("codex"))


def test_a_long_session_brings_no_warning_of_a_model_that_it_names(host):
    def record(kind, payload):
        return {"timestamp": TIME, "type": kind, "payload": payload}

    def count(number):
        info = {"total_token_usage": {"input_tokens": 100 * number, "output_tokens": number}}
        return record("event_msg", {"type": "token_count", "info": info, "more": "x" * 2000})

    head = [record("session_meta", {"id": "s"}), record("turn_context", {"model": "gpt-5"})]
    (host.folder / "long.jsonl").write_bytes(lines([*head, *map(count, range(1, 2000))]))
    assert host.configure(PLUGINS).command("run", "long.jsonl").stderr == ""


def write_many_sessions(folder):
    """Enough for several threads, in files of all sizes, with some of each kind of trouble."""
    chance = random.Random(1)
    folder.mkdir()
    recorded = [path.read_bytes() for name in CURRENT for path in logs_of(name)]
    for number, turns in enumerate([1, 5, 20] * 15 + [900, 3, 900]):
        records = []
        for turn in range(turns):
            name = f"{number:012}{turn:012}"
            asked = reply(turn + 1, name=f"msg_{name}", request=f"req_{name}")
            asked["message"]["content"] = [
                {"type": "tool_use", "id": name, "name": f"t\u00e9{turn}"}
            ]
            text = "PELICAN\n" * chance.choice([1, 50, 500] * 100 + [40000])
            result = {"type": "tool_result", "tool_use_id": name, "content": text}
            records += [asked, claude("user", message={"role": "user", "content": [result]})]
        parts = lines(records).splitlines(keepends=True)
        if number % 5 == 0:
            parts.insert(chance.randrange(1, len(parts)), b'{"type":"user","text":"\\q"}\n')
        (folder / f"{number:02}.jsonl").write_bytes(b"".join(parts))
    for number, text in enumerate(recorded):
        (folder / f"46-{number}.jsonl").write_bytes(text.rstrip())
    event = call(ts=TIME, extra=[float("nan"), 1])
    (folder / "46-events.jsonl").write_bytes(lines([event] * 5))
    (folder / "46-empty.jsonl").touch()
    (folder / "46-cut.jsonl.gz").write_bytes(gzip.compress(recorded[0])[:-20])


def test_many_threads_give_what_one_does(host):
    write_many_sessions(host.folder / "logs")
    command = [*host.configure("[plugin jsonl]").command_line("run"), "logs"]
    processor = min(os.sched_getaffinity(0))
    one, many = (
        subprocess.run([*prefix, *command], capture_output=True, cwd=host.folder, env=host.env)
        for prefix in (["taskset", "-c", str(processor)], [])
    )
    assert one.stderr.count(b"event refused") >= 10 and b"cannot read" in one.stderr
    assert one.stdout.count(b'"ToolCallComplete"') > 2000
    assert (many.returncode, many.stderr) == (1, one.stderr)
    assert many.stdout.splitlines() == one.stdout.splitlines()


def test_files_that_are_cut_or_removed_while_they_wait_end_cleanly(host):
    write_many_sessions(host.folder / "logs")
    os.mkfifo(host.folder / "pipe")
    names = ["logs/45.jsonl", "pipe", "logs/46-0.jsonl", "logs/47.jsonl"]
    command = [*host.configure("[plugin jsonl]\nfile = out.jsonl").command_line("run"), *names]
    with subprocess.Popen(command, stderr=subprocess.PIPE, cwd=host.folder, env=host.env) as job:
        with open(host.folder / "pipe", "wb"):
            os.unlink(host.folder / names[2])
        for size in range(os.path.getsize(host.folder / names[3]), 100000, -20011):
            os.truncate(host.folder / names[3], size)
        errors = job.stderr.read().decode()
    assert_sane(errors)
    assert job.returncode == 1 and "cannot open logs/46-0.jsonl" in errors
    assert len(of_type(host.read_json("out.jsonl"), "ModelCallComplete")) > 900


def test_escapes_are_checked_at_any_place_in_a_long_text(host):
    chance = random.Random(1)
    parts = ["\\\\", "\\n", '\\"', "\\u00e9", "\\r", "q", "u", "text "] * 8 + ["\\q", "\\u0x"]
    texts = ["".join(chance.choices(parts, k=chance.randrange(90))) for _ in range(1500)]
    events = [f'{{"type":"Note","id":{n},"text":"{text}"}}\n' for n, text in enumerate(texts)]

    def is_json(line):
        try:
            return bool(json.loads(line))
        except ValueError:
            return False

    taken = [int(event["id"]) for event in read(host, "".join(events), status=1)]
    assert taken == [number for number, line in enumerate(events) if is_json(line)]
