"""The exec plugin, with real programs."""

import json
import re
import signal
import sys
import textwrap
from pathlib import Path

import pytest
from harness import call, wait_for

AWKWARD = "'\"\n$(touch pwned) `touch pwned`; %n <!channel> \\ \0 é"
MODES = pytest.mark.parametrize("mode", ["each", "stream"])
ISOLATIONS = pytest.mark.parametrize("isolation", ["process", "thread"])

# Notes each event that it gets, then does what the event's `model` says.
OBEDIENT = """
    import json, os, sys, time
    answers, seen = os.fdopen(3, "w", 1), open("seen", "a", 1)
    for line in sys.stdin:
        event = json.loads(line)
        print(event["turns"], file=seen)
        order = event["model"]
        if order == "crash":
            os._exit(3)
        if order == "hang":
            time.sleep(60)
        if order == "retry" and not os.path.exists(f"tried-{event['turns']}"):
            open(f"tried-{event['turns']}", "w").close()
        elif order in ("retry", "test-model") or os.path.exists("mended"):
            order = "ok"
        print(order, file=answers)
"""


def configure(host, script, mode="each", more=""):
    """Runs `script`, which starts with #! unless it is for the shell."""
    path = host.folder / "handler"
    path.write_text(script if script.startswith("#!") else f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return host.configure(f"[plugin exec]\ncommand = ./handler\nmode = {mode}\n{more}\n")


def configure_each_line(host, body, mode, more=""):
    """Runs the shell's `body` with each event in $line."""
    answer = "echo ok >&3" if mode == "stream" else ":"
    return configure(host, f"while IFS= read -r line; do\n{body}\n{answer}\ndone", mode, more)


def configure_obedient(host, more=""):
    return configure(host, f"#!{sys.executable} -S\n{textwrap.dedent(OBEDIENT)}", "stream", more)


def numbered(count, orders=None):
    """Calls whose `turns` is their seq."""
    return [call(turns=n, model=(orders or {}).get(n, "test-model")) for n in range(1, count + 1)]


def seen(host):
    return [int(number) for number in host.read("seen").split()]


def failures(stderr):
    found = re.findall(r"failed on ModelCallComplete seq (\d+): (.*)", stderr)
    return {int(seq): cause for seq, cause in found}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@MODES
def test_event_text_arrives_as_text_and_stdout_is_the_programs(host, mode):
    configure_each_line(host, 'printf "%s\\n" "$line"', mode, "on = ModelCallComplete")
    out = host.run([call(model=AWKWARD), {"type": "Other"}, call()]).stdout
    first, second = map(json.loads, out.splitlines())
    assert (first["model"], second["model"]) == (AWKWARD, "test-model")
    assert len({first["signalbus_key"], second["signalbus_key"]}) == 2
    assert not (host.folder / "pwned").exists()


@MODES
def test_events_larger_than_a_pipe(host, mode):
    script = "import sys, os\nfor l in sys.stdin: print(len(l) // 10**6); os.write(3, b'ok\\n')"
    script = script if mode == "stream" else script.partition(";")[0]
    configure(host, f"#!{sys.executable} -S\n{script}\n", mode)
    assert host.run([{"type": "Big", "text": "x" * 3_000_000}] * 3).stdout == "3\n3\n3\n"


def test_arguments_folder_and_environment(host):
    (host.folder / "conf/work").mkdir(parents=True)
    host.ini = host.folder / "conf/signalbus.ini"
    host.configure("[plugin exec]\ncommand = printf '[%s]' 'a b' \"c;d\" $HOME * e\\ f")
    assert host.run([call()]).stdout == "[a b][c;d][$HOME][*][e f]"
    host.configure("[plugin exec]\ncommand = pwd")
    assert host.run([call()]).stdout == f"{host.folder}/conf\n"
    host.configure(
        "[plugin exec]\ncommand = sh -c 'pwd -P;echo $Team'\nfolder = work\nenv.Team = a"
    )
    assert host.run([call()]).stdout == f"{host.folder}/conf/work\na\n"


@pytest.mark.parametrize(
    "option, message",
    [
        ("command = no-such-program", "no-such-program is not on the PATH"),
        ("command = ./missing", "missing does not exist"),
        ("command = signalbus.ini", "did you mean ./signalbus.ini?"),
        ("command = ./signalbus.ini", "try chmod +x"),
        ("command = echo 'secret", "a quote is not closed"),
        ("command = cat >> log", "> means nothing without a shell"),
        ("folder = missing\ncommand = cat", "missing is not a folder"),
        ("batch = 0\ncommand = cat", "expected 1 or more"),
    ],
)
def test_check_points_at_mistakes(host, option, message):
    stderr = host.configure(f"[plugin exec]\n{option}").command("check", status=2).stderr
    assert "signalbus.ini:6:" in stderr and message in stderr and "secret" not in stderr


@MODES
def test_check_starts_nothing(host, mode):
    configure(host, "touch started", mode).command("check")
    assert not (host.folder / "started").exists()


@MODES
@ISOLATIONS
def test_programs_get_default_signals_and_none_of_our_descriptors(host, mode, isolation):
    body = "ls /proc/self/fd; grep -E 'Sig(Ign|Blk)' /proc/self/status"
    configure_each_line(host, body, mode, f"isolation = {isolation}")
    *descriptors, _, blocked, _, ignored = host.run([call()]).stdout.split()
    # The last one is the folder that ls reads.
    assert descriptors == list("01234" if mode == "stream" else "0123")
    standard_signals = (1 << 31) - 1
    assert (int(blocked, 16) | int(ignored, 16)) & standard_signals == 0


@pytest.mark.parametrize(
    "action, cause",
    [
        ("exit 3", "the program exited with status 3"),
        ("kill -SEGV $$", "the program was ended by signal 11"),
        ("kill -KILL 0", "the program was ended by signal 9"),
        ("sleep 60", "gave no result within 1s"),
    ],
)
def test_each_fails_one_event(host, action, cause):
    body = f"case $line in *broken*) {action};; *) echo done;; esac"
    configure_each_line(host, body, "each", "timeout = 1s")
    done = host.run(numbered(3, {2: "broken"}), status=1)
    assert done.stdout == "done\ndone\n"
    assert list(failures(done.stderr)) == [2] and cause in failures(done.stderr)[2]


def test_each_retries_on_status_75_with_the_same_key(host):
    configure(host, "cat >> got; test -e tried || { touch tried; exit 75; }").run([call()])
    first, second = host.read_json("got")
    assert first == second


@ISOLATIONS
def test_stream_fails_single_events_and_repeats_none(host, isolation):
    configure_obedient(host, f"isolation = {isolation}")
    done = host.run(numbered(30000, {700: "fail no such team", 29999: "fail"}), status=1)
    assert seen(host) == list(range(1, 30001))
    assert failures(done.stderr) == {700: "no such team", 29999: 'the program answered "fail"'}


def test_stream_repeats_only_what_asks_for_a_retry(host):
    configure_obedient(host).run(numbered(500, {100: "retry", 101: "retry"}))
    assert sorted(seen(host)) == sorted([*range(1, 501), 100, 101])


def test_a_batch_of_one_keeps_the_order_through_a_retry(host):
    configure_obedient(host, "batch = 1").run(numbered(20, {10: "retry"}))
    assert seen(host) == sorted([*range(1, 21), 10])


@pytest.mark.parametrize(
    "order, cause",
    [("crash", "exited with status 3"), ("hang", "no result"), ("okay", "not ok, fail or retry")],
)
def test_stream_blames_a_breakdown_on_the_right_event(host, order, cause):
    done = configure_obedient(host, "timeout = 2s").run(numbered(300, {200: order}), status=1)
    assert list(failures(done.stderr)) == [200] and cause in failures(done.stderr)[200]
    assert set(seen(host)) == set(range(1, 301))
    assert [number for number in seen(host) if number < 200] == list(range(1, 200))


def test_stream_times_each_answer_not_the_batch(host):
    body = "case $line in *slow*) sleep 0.3; echo slow;; esac"
    configure_each_line(host, body, "stream", "timeout = 1s")
    done = host.run(numbered(110, dict.fromkeys(range(100, 106), "slow")))
    assert (done.stdout, done.stderr) == ("slow\n" * 6, "")


def test_a_program_that_cannot_start_costs_no_event(host):
    done = configure(host, "exit 7", "stream", "timeout = 500ms").run(numbered(5), status=1)
    assert "kept asking to retry" in done.stderr and "status 7" in done.stderr
    assert not failures(done.stderr)


def test_a_program_may_end_between_events(host):
    configure(host, 'read -r line; echo "$line" >> got; echo ok >&3', "stream").run(numbered(20))
    assert [event["turns"] for event in host.read_json("got")] == list(range(1, 21))


def test_a_spare_answer_is_not_taken_for_the_next_events(host):
    script = "while read -r line; do printf 'ok\\nfail\\n' >&3; done"
    assert (
        "more answers than"
        in configure(host, script, "stream", "batch = 1").run(numbered(3)).stderr
    )


def test_stream_sees_the_end_of_input(host):
    script = "n=0; while read -r line; do n=$((n + 1)); echo ok >&3; done; echo $n; exit 4"
    done = configure(host, script, "stream").run(numbered(50), status=1)
    assert done.stdout == "50\n" and "exited with status 4" in done.stderr


def test_daemon_sets_aside_single_events_and_replays_them(host):
    configure_obedient(host, "on = ModelCallComplete").start()
    host.post(numbered(3000, {5: "fail", 1500: "fail", 1501: "fail", 3000: "fail"}))
    host.drain()
    assert host.plugin("exec")["set_aside"] == 4

    host.command("replay", "exec")
    wait_for(lambda: len(seen(host)) == 3004 and host.plugin("exec")["failed"] == 8)
    assert host.plugin("exec")["set_aside"] == 4

    (host.folder / "mended").touch()
    host.command("replay", "exec")
    wait_for(lambda: len(seen(host)) == 3008 and host.plugin("exec")["set_aside"] == 0)
    assert seen(host) == [*range(1, 3001), *[5, 1500, 1501, 3000] * 2]


def test_a_failure_in_replayed_history_is_set_aside_too(host):
    host.configure("[plugin jsonl]\nfile = all.jsonl").start()
    for events in (numbered(500, {250: "fail"}), numbered(500, {400: "fail"})):
        host.post(events)
    configure_obedient(host, "on = ModelCallComplete").command("reload")
    host.command("replay", "exec", "--history")
    wait_for(lambda: len(seen(host)) == 1000 and host.plugin("exec")["set_aside"] == 2)
    assert list(failures(host.read("stderr"))) == [250, 900]


@MODES
@ISOLATIONS
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_children_and_theirs_end_with_the_host(host, mode, isolation, how):
    body = "sleep 60 & echo $$ $! > pids" + ("; wait" if how == signal.SIGKILL else "")
    configure_each_line(host, body, mode, f"isolation = {isolation}").start()
    host.post([call()])
    pids = wait_for(lambda: host.read("pids").split())
    assert is_running(pids[1])
    host.stop(how)
    wait_for(lambda: not any(map(is_running, pids)))
