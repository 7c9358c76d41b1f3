"""Workers under `run`: the bus operations, and plugins that misbehave."""

import os
import pty
import signal
import subprocess

import pytest
from harness import BINARY, call, generated, lines, parse_lines, wait_for

EVENTS = [call(id=str(n), service="bad" if n == 3 else "good") for n in range(1, 7)]
ALL_IDS = ["1", "2", "3", "4", "5", "6"]
ISOLATIONS = ["process", "thread"]


def orders(*types):
    return [{"type": name} for name in types]


@pytest.fixture
def pair(host, plugins):
    """Configures a probe with these options beside a healthy one."""

    def configure(options):
        probe = f"use = {plugins['probe']}"
        return host.configure(
            f"[plugin odd]\n{probe}\nfile = odd\n{options}\n[plugin well]\n{probe}\nfile = well"
        )

    return configure


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_bus_operations(host, plugins, isolation):
    host.configure(f"[plugin p]\nuse = {plugins['operations']}\nisolation = {isolation}")
    steps = [
        ("Ping Count", ["count 0"]),
        ("On On Count Ping", ["count 2", "typed Ping", "typed Ping"]),
        ("Off Ping Off Off Count", ["typed Ping", "count 0"]),
        ("On OnAny Ping OffAny", ["typed Ping", "any Ping", "any OffAny"]),
        ("Clear Ping Count", ["count 0"]),
        ("On ClearAll Ping Count", []),
    ]
    done = host.run(orders(*" ".join(given for given, _ in steps).split()))
    assert done.stdout.splitlines() == [line for _, printed in steps for line in printed]


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_emits_reach_every_plugin_before_run_ends(host, plugins, isolation):
    host.configure(
        f"[plugin p]\nuse = {plugins['operations']}\nisolation = {isolation}\n"
        "[plugin jsonl]\non = ModelCallComplete"
    )
    events = parse_lines(host.run(orders("EmitCall") * 5000).stdout)
    assert len({event["id"] for event in events}) == len(events) == 5000
    assert (events[0]["cost_usd"], events[0]["usage"]["input_tokens"]) == (0.25, 7)


def test_a_loop_of_emits_ends_and_a_bad_emit_is_refused(host, plugins):
    host.configure(f"[plugin p]\nuse = {plugins['operations']}\n[plugin jsonl]\non = Echo")
    done = host.run(orders("Echo", "EmitBad"), status=1)
    assert len(parse_lines(done.stdout)) == 9
    assert "ends after 8 steps" in done.stderr and "emit: field type" in done.stderr


def test_a_crash_does_not_double_emits_or_repeat_acknowledged_events(host, plugins):
    host.configure(
        f"[plugin p]\nuse = {plugins['operations']}\n"
        "[plugin jsonl]\non = ModelCallComplete\nfile = out"
    )
    done = host.run(orders("Count", "Crash", "Count", "EmitCall", "Crash", "EmitCall"), status=1)
    assert len(host.read_json("out")) == 2
    assert done.stdout == "count 0\ncount 0\n"


@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("fail", "failed on"),
        ("segfault", "crashed with SIGSEGV (Segmentation fault) on"),
        ("abort", "crashed with SIGABRT (Aborted) on"),
        ("exit", "exited with status 0 on"),
        ("hang\ntimeout = 500ms", "timed out after 0.5s on"),
    ],
)
def test_a_fault_costs_one_plugin_one_event(pair, fault, report):
    host = pair(f"fault = {fault}")
    stderr = host.run(EVENTS, status=1).stderr
    assert f"plugin odd: {report} ModelCallComplete seq 3" in stderr
    assert host.probed("well") == ALL_IDS
    assert host.probed("odd") == ["1", "2", "4", "5", "6"]


def test_a_thread_may_fail_an_event(pair):
    host = pair("fault = fail\nisolation = thread")
    assert "seq 3: asked to fail" in host.run(EVENTS, status=1).stderr
    assert host.probed("odd") == ["1", "2", "4", "5", "6"]


@pytest.mark.parametrize("options", ["segfault", "fail", "fail\nisolation = thread"])
def test_the_event_that_breaks_a_flush_is_found(pair, options):
    host = pair(f"in = flush\nfault = {options}")
    stderr = host.run(EVENTS, status=1).stderr
    assert "in flush after ModelCallComplete seq 3" in stderr and "1 event failed" in stderr
    assert [n for n in host.probed("odd") if n != "3"] == ["1", "2", "4", "5", "6"]


def test_that_search_starts_although_each_worker_gets_a_little_done(pair):
    host = pair("in = flush\nfault = abort")
    stderr = host.run([call(id=n) for n in range(200)] + [call(service="bad")], status=1).stderr
    assert stderr.count("SIGABRT") <= 6 and "so far" not in stderr
    assert host.probed("odd") == [str(n) for n in range(200)]


@pytest.mark.parametrize("options", ["segfault", "retry\ntimeout = 500ms"])
def test_a_hopeless_plugin_is_given_up_and_holds_nothing_back(pair, options):
    host = pair(f"in = every-event\nfault = {options}")
    stderr = host.run([{"type": "T", "id": n, "x": "x" * 2000} for n in range(10000)], 1).stderr
    assert "plugin odd: given up" in stderr
    assert host.probed("well") == [str(n) for n in range(10000)]


def test_a_failure_in_fini_is_reported(pair):
    assert "in fini" in pair("in = fini\nfault = abort").run(EVENTS, status=1).stderr


def test_a_repeating_fault_is_logged_less_often(pair):
    stderr = pair("in = every-event\nfault = fail").run([call()] * 1000, status=1).stderr
    assert stderr.count("asked to fail") == 16 and "1000 events failed" in stderr


def start_run(host, **options):
    return subprocess.Popen([BINARY, "run", "-c", host.ini], env=host.env, bufsize=0, **options)


def test_retry_delivers_again_in_order(pair):
    host = pair("fault = retry\ncured_by = cure")
    with start_run(host, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdin.write(lines(EVENTS))
        assert b"will retry on ModelCallComplete seq 3" in run.stderr.readline()
        wait_for(lambda: host.probed("well") == ALL_IDS)
        (host.folder / "cure").touch()
        run.communicate()
    assert run.returncode == 0 and host.probed("odd") == ALL_IDS


def test_a_pipe_is_delivered_as_it_comes_and_an_interrupt_still_gives_totals(host):
    host.configure("[plugin cost-logger]")
    with start_run(host, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdin.write(lines([call()]))
        assert b"$0.001000" in run.stdout.readline()
        run.send_signal(signal.SIGINT)
        assert b"Total: $0.001000" in run.stdout.read()


def test_sigterm_ends_a_run_whose_plugin_hangs(pair):
    host = pair("fault = hang")
    host.ini.write_text(host.ini.read_text().replace("[host]", "[host]\nstop_timeout = 1s"))
    with start_run(host, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdin.write(lines(EVENTS))
        wait_for(lambda: host.probed("well") == ALL_IDS)
        run.terminate()
        assert b"did not finish within stop_timeout" in run.stderr.read()


def test_the_progress_bar_shows_on_a_terminal(pair):
    host = pair("delay = 1ms\non = AgentRunComplete")
    (host.folder / "long.jsonl").write_bytes(generated(1000) * 100)
    terminal, device = pty.openpty()
    with open(host.folder / "long.jsonl") as file, start_run(host, stdin=file, stderr=device):
        os.close(device)
        assert b"% " in os.read(terminal, 1000)
    os.close(terminal)


def test_a_retry_is_blamed_on_its_own_event_after_a_late_failure(host, plugins):
    host.configure(f"[plugin late]\nuse = {plugins['late']}")
    stderr = host.run(orders("Early", "Early", "Late"), status=1).stderr
    assert "failed on Early seq 2" in stderr
    assert "will retry on Late seq 3" in stderr
