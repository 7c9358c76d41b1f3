"""memory_limit, and each worker's memory and CPU."""

import re
import sys

import pytest
from harness import call, wait_for

MIB = 1 << 20
HOG = """
import json, sys, time
event = json.load(sys.stdin)
if "mib" in event:
    held = b"x" * (event["mib"] << 20)
    while time.process_time() < 0.1:
        pass
    time.sleep(600)
"""


def start(host, more=""):
    (host.folder / "hog.py").write_text(HOG)
    section = f"[plugin exec]\ncommand = {sys.executable} -S hog.py\non = Work\n{more}\n"
    return host.configure(section, "stop_timeout = 100ms").start()


def test_status_and_metrics_count_a_plugins_programs(host):
    start(host).post([{"type": "Work", "mib": 100}])
    wait_for(lambda: host.plugin("exec")["memory_bytes"] > 100 * MIB)
    wait_for(lambda: host.plugin("exec")["cpu_ms"] >= 80)
    metrics = host.request("GET", "/metrics")[1].decode()
    samples = dict(re.findall(r'signalbus_plugin_(\w+){plugin="exec"} (.*)', metrics))
    assert int(samples["memory_bytes"]) > 100 * MIB and float(samples["cpu_seconds_total"]) >= 0.08
    assert re.search(r"MEMORY +CPU\nexec .* \d{3}\.\dMiB +\d+\.\ds", host.command("status").stdout)


def test_an_event_that_passes_the_limit_is_set_aside_and_the_rest_go_on(host):
    start(host, "memory_limit = 128MiB").post([{"type": "Work", "mib": 130}, {"type": "Work"}])
    wait_for(lambda: host.plugin("exec")["handled"] == 1, 60)
    status = host.plugin("exec")
    assert (status["set_aside"], status["restarts"]) == (1, 3)
    assert "passed its memory_limit of 128.0" in status["last_error"]


def test_a_thread_has_cpu_time_but_no_memory_of_its_own(host):
    host.configure("[plugin jsonl]\nfile = /dev/null\nisolation = thread\n").start()
    wait_for(lambda: host.post([call()] * 1000) and host.plugin("jsonl")["cpu_ms"] > 0)
    assert host.plugin("jsonl")["memory_bytes"] == 0


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("memory_limit = 512", "expected 4MiB or more, with its unit"),
        ("memory_limit = 1GiB\nisolation = thread", "a thread shares the host's memory"),
    ],
)
def test_a_limit_that_cannot_be_meant_is_refused(host, lines, message):
    assert message in host.configure(f"[plugin jsonl]\n{lines}").command("check", status=2).stderr
