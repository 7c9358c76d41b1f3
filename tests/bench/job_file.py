"""A file of events to a cost log, with default settings."""

import os
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import BINARY, wait_for
from measure import HERE, Bench, memory_mb, seconds

COST_LOG = "[plugin cost-logger]\nfile = costs.log"


def jq_seconds(bench: Bench, file: Path) -> float:
    return bench.median(lambda: seconds(["jq", "-r", "-f", HERE / "peers/cost-line.jq", file]))


def fluent_bit_seconds(bench: Bench, config: str, file: Path) -> float:
    """It never ends by itself, so the time is that of its last write."""
    folder = bench.host("").folder
    (folder / "in.jsonl").symlink_to(file)
    calls = file.read_bytes().count(b'"ModelCallComplete"')
    command = ["fluent-bit", "-q", "-c", str(HERE / "peers" / config)]
    started = time.time()
    with subprocess.Popen(command, env={**os.environ, "RUN_DIR": str(folder)}) as peer:
        output, written = folder / "out.log", 0
        while written < calls and time.time() - started < 300:
            time.sleep(1)
            written = output.read_bytes().count(b"\n") if output.exists() else 0
        peer.terminate()
    return output.stat().st_mtime - started


def followed_seconds(bench: Bench, file: Path) -> float:
    """From the daemon's start, as for Fluent Bit, until the plugin has committed all."""
    host = bench.host(COST_LOG, "follow = in.jsonl")
    shutil.copy(file, host.folder / "in.jsonl")
    os.sync()
    started = time.perf_counter()
    host.start()
    accepted = f"signalbus_events_accepted_total {bench.events}\n".encode()
    wait_for(lambda: accepted in host.request("GET", "/metrics")[1], 120)
    host.drain()
    taken = time.perf_counter() - started
    host.close()
    return taken


def peak_memory(bench: Bench, files: list[Path]) -> float:
    command = [BINARY, "run", "-c", bench.host(COST_LOG).ini, *files]
    peak = 0.0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            peak = max(peak, memory_mb(process.pid))
            time.sleep(0.02)
    return peak


def run(bench: Bench) -> None:
    file = bench.event_file()
    ours = bench.run_seconds(COST_LOG, file)
    bench.show("signalbus", bench.events / ours, "events/s")
    peers = {"jq": jq_seconds(bench, file)}
    if shutil.which("fluent-bit"):
        for name, config in (
            ("Fluent Bit, skipping lines by substring", "fluent-bit-file-prefilter.yaml"),
            ("Fluent Bit, parsing every line", "fluent-bit-file.yaml"),
        ):
            peers[name] = bench.median(partial(fluent_bit_seconds, bench, config, file))
    followed = bench.median(partial(followed_seconds, bench, file))
    bench.show("signalbus, following it, synced", bench.events / followed, "events/s")
    for name, theirs in peers.items():
        ratios = f"signalbus is {theirs / ours:.1f}x; following, {theirs / followed:.1f}x"
        bench.show(name, bench.events / theirs, "events/s", ratios)

    bench.show("one event", 1000 * bench.run_seconds(COST_LOG, bench.event_file(1)), "ms")
    for times in (1, 10):
        peak = peak_memory(bench, [file] * times)
        bench.show(f"memory of host and worker, {times * bench.events:,} events", peak, "MB")
