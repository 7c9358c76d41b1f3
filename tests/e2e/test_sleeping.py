"""Workers sleep through events that they do not want, and still get every one that they do."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, call, lines, wait_for

RARE_TYPES = ["ModelCallFailed", "Deployed"]
BULK = [call(service="x" * 2000)] * 500


def rare_probe(plugins, rare):
    return f"[plugin rare]\nuse = {plugins['probe']}\nfile = rare\non = {rare}\n"


def rare_event(rare, number):
    return {"type": rare, "id": str(number), "model": "m", "error": "e"}


def sleeps(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1])


@pytest.mark.parametrize("rare", RARE_TYPES)
def test_other_events_do_not_wake_it_and_are_no_backlog(host, plugins, rare):
    host.configure(rare_probe(plugins, rare)).start()
    pid = host.plugin("rare")["pid"]
    before = sleeps(pid)
    for _ in range(300):
        host.post([call(), {"type": "Other"}])
    assert sleeps(pid) - before < 30
    host.drain()
    host.post([call(), rare_event(rare, 1)])
    wait_for(lambda: host.probed("rare") == ["1"])


def test_a_sleeper_holds_nothing_back_and_loses_nothing_to_a_kill(host, plugins):
    host.configure(rare_probe(plugins, "Deployed"), "journal_cap = 16MiB\nretain_size = 0").start()
    for number in range(3):
        for _ in range(12):
            host.post(BULK)
        host.post([rare_event("Deployed", number), *BULK])
        assert host.plugin("rare")["restarts"] == 0
        host.kill()
        host.start()
    host.drain()
    assert host.probed("rare") == ["0", "1", "2"]
    assert host.plugin("rare")["last_error"] is None


def test_under_run_a_killed_sleeper_goes_on_from_where_it_was_moved(host, plugins):
    host.configure(rare_probe(plugins, "Deployed"))
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([BINARY, "run", "-c", host.ini], env=host.env, **pipes) as run:
        run.stdin.write(lines([rare_event("Deployed", 1), *BULK * 25]))
        children = Path(f"/proc/{run.pid}/task").glob("*/children")
        os.kill(int("".join(path.read_text() for path in children)), signal.SIGKILL)
        stderr = run.communicate(lines([*BULK * 10, rare_event("Deployed", 2)]))[1].decode()
    assert "SIGKILL" in stderr and "lost" not in stderr
    assert host.probed("rare") == ["1", "2"]
