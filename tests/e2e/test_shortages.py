"""The host stays up when its log is blocked, or it lacks what a worker needs."""

import contextlib
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, assert_sane, call, wait_for

LOG_LINES = 3000


@contextlib.contextmanager
def with_unread_pipe(host, command):
    """Its stdout and stderr are one pipe."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([BINARY, command, "-c", host.ini], env=host.env, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def chatter(plugins, total, isolation="process"):
    use = f"use = {plugins['source']}\nisolation = {isolation}"
    return f"[plugin chatter]\n{use}\nlogs = 1\ntotal = {total}\n"


def wait_until_all_is_logged(host, total):
    def is_done():
        with contextlib.suppress(ConnectionError):
            return host.request("GET", "/count") == (200, b"%d" % total)

    wait_for(is_done)


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_blocked_log_holds_up_no_request_command_or_stop(host, plugins, isolation):
    host.configure(chatter(plugins, LOG_LINES, isolation))
    with with_unread_pipe(host, "serve") as daemon:
        wait_until_all_is_logged(host, LOG_LINES)
        host.post([call()])
        host.command("reload")
        assert host.plugin("chatter")["restarts"] == 0
        flags = Path(f"/proc/{daemon.pid}/fdinfo/2").read_text().split()[3]
        assert not int(flags, 8) & os.O_NONBLOCK
        daemon.terminate()
        assert daemon.wait(10) == 0


@pytest.mark.parametrize(("total", "drops"), [(500, False), (LOG_LINES, True)])
def test_each_line_is_written_or_counted_by_the_exit(host, plugins, total, drops):
    host.configure(chatter(plugins, total))
    with with_unread_pipe(host, "serve") as daemon:
        wait_until_all_is_logged(host, total)
        daemon.terminate()
        log = daemon.stdout.read().decode()
    assert_sane(log)
    dropped = [int(count) for count in re.findall(r"(\d+) log lines were dropped", log)]
    assert len(dropped) == drops
    # The daemon's own "ready" may be among those that were dropped.
    assert log.count("plugin chatter: {") + log.count("ready;") + sum(dropped) == total + 1


def test_run_waits_for_its_log(host, plugins):
    host.configure(chatter(plugins, LOG_LINES))
    with with_unread_pipe(host, "run") as run:
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(1)
        log = b"".join(run.stdout.readline() for _ in range(LOG_LINES))
    assert re.findall(rb'"id":"(\d+)"', log) == [b"%d" % n for n in range(LOG_LINES)]


@pytest.mark.parametrize("shortage", [resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE])
def test_a_worker_that_cannot_be_started_is_tried_again(host, plugins, shortage):
    """A limit on the size of files also refuses the memory that a worker shares."""
    host.configure(f"[plugin probe]\nuse = {plugins['probe']}\nfile = out\non = ModelCallComplete")
    with with_unread_pipe(host, "serve") as daemon:
        assert b"ready" in daemon.stdout.readline()
        host.post([call(id="0")])
        wait_for(lambda: host.probed("out") == ["0"])
        worker = host.plugin("probe")["pid"]
        limits = resource.prlimit(daemon.pid, shortage)
        resource.prlimit(daemon.pid, shortage, (4, limits[1]))
        os.kill(worker, signal.SIGKILL)
        failures = (line for line in daemon.stdout if b"cannot start a worker" in line)
        assert next(failures) and next(failures)
        resource.prlimit(daemon.pid, shortage, limits)
        host.post([call(id="1")])
        wait_for(lambda: host.probed("out") == ["0", "1"])
        daemon.terminate()
        assert daemon.wait(10) == 0
