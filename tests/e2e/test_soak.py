"""Faults and reloads under load, for ten seconds or, with --long, twenty minutes."""

import contextlib
import os
import random
import signal
import textwrap
import time
from pathlib import Path

from harness import call
from load import Load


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
    """Kilobytes of heap in use, descriptors and threads of the host."""
    process = Path(f"/proc/{host.process.pid}")
    counts = (len(os.listdir(process / name)) for name in ("fd", "task"))
    return int.from_bytes((host.folder / "heap").read_bytes(), "little") // 1000, *counts


def watch_heap(plugins):
    """A sanitizer's own memory swamps the resident size, so a plugin asks the allocator."""
    return f"[plugin heap]\nuse = {plugins['heap']}\nisolation = thread\nfile = heap\n"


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
    heap = watch_heap(plugins)
    host.configure(textwrap.dedent(config(plugins, 0)) + heap, settings).start()
    deadline = time.monotonic() + (1200 if long else 10)
    with Load(host, pause=0.01) as load:
        while time.monotonic() < deadline or len(samples) < 9:
            disturb(host, rng)
            sections = textwrap.dedent(config(plugins, len(samples) + 1)) + heap
            host.configure(sections, settings).command("reload")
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
        f"{count} events, {len(samples)} reloads; KB, descriptors, threads: {middle}, then {last}"
    )
    assert last[1] <= middle[1] + 3 and last[2] <= middle[2] + 3
    assert middle[0] > 0 and last[0] <= middle[0] + (2000 if long else 200)
