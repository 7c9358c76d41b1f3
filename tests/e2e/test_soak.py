"""Faults and reloads under load, for ten seconds or, with --long, twenty minutes."""

import contextlib
import os
import random
import signal
import time
from pathlib import Path

from harness import BUILD, call
from load import Load

SANITIZED = "SIGNALBUS_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def config(plugins, round):
    return f"""
        [plugin cost-logger]
        file = costs
        [plugin ledger]
        file = ledger.db
        [plugin budget]
        limit = 1
        period = hour
        [plugin prometheus]
        [plugin faulty]
        use = {plugins["probe"]}
        file = /dev/null
        fault = {["segfault", "fail", "hang", "exit"][round % 4]}
        timeout = 200ms
        [plugin extra-{round % 3}]
        use = jsonl
        file = /dev/null
        isolation = {["process", "thread"][round % 2]}
    """


def footprint(host):
    """Resident megabytes, descriptors and threads of the host."""
    process = Path(f"/proc/{host.process.pid}")
    pages = int((process / "statm").read_text().split()[1])
    counts = (len(os.listdir(process / name)) for name in ("fd", "task"))
    return pages * os.sysconf("SC_PAGESIZE") / 1e6, *counts


def disturb(host, rng):
    host.post([call(service="bad", cost_usd=0), {"type": 5}])
    host.request("GET", "/metrics")
    host.request("GET", "/v1/budget")
    if pid := host.plugin(rng.choice(["cost-logger", "ledger", "budget", "prometheus"]))["pid"]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    if rng.random() < 0.1:
        host.command("replay", "faulty")


def test_memory_and_descriptors_stay_flat(host, plugins, long):
    rng, samples = random.Random(1), []
    settings = "retain_size = 32MiB\ndedup_window = 100000\nstop_timeout = 2s"
    host.configure(config(plugins, 0), settings).start()
    deadline = time.monotonic() + (1200 if long else 10)
    with Load(host, pause=0.01) as load:
        while time.monotonic() < deadline or len(samples) < 9:
            disturb(host, rng)
            host.configure(config(plugins, len(samples) + 1), settings).command("reload")
            time.sleep(0.3)
            samples.append(footprint(host))
    host.drain("cost-logger")
    assert host.stop() == 0 and load.failures == 0
    count = len(load.acknowledged)
    assert f"Total: ${count // 1000}.{count % 1000:03}000 " in host.read("costs")

    # A sample may catch a request or a restart, so each third is judged by its least.
    third = len(samples) // 3
    middle, last = (
        [*map(min, zip(*part, strict=True))] for part in (samples[third:-third], samples[-third:])
    )
    print(
        f"{count} events, {len(samples)} reloads; MB, descriptors, threads: {middle}, then {last}"
    )
    assert last[1] <= middle[1] + 3 and last[2] <= middle[2] + 3
    assert SANITIZED or not long or last[0] <= middle[0] + 2
