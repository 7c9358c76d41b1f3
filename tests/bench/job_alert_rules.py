"""The alert plugin beside the file job, and its memory as keys grow."""

import resource
import subprocess
import time
from functools import partial
from pathlib import Path

from harness import BINARY
from job_file import COST_LOG
from measure import Bench, memory_mb, seconds

ALERT = "[plugin alert]\n"
LOOPS = "on = ToolCallStarted\nby = agent_id, tool_name, input\nwindow = 10m\nfire = count >= 5\n"
RULES = {
    "failing tools": "on = ToolCallComplete\nby = tool_name\n"
    "fire = share(success == false) > 20% and count >= 10\n",
    "loops": LOOPS,
    "silence, on every event": "by = type\nsilence = 10m\n",
    "p95 and sum, on every event": "by = agent_id\n"
    "fire = p95(duration_ms) > 30000 or sum(cost_usd) > 5\n",
}


def cpu_seconds(bench: Bench, sections: str, file: Path) -> float:
    """Of the host and its worker."""
    command: list[str | Path] = [BINARY, "run", "-c", bench.host(sections).ini, file]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peak_memory(bench: Bench, keys: int) -> float:
    """Each event has a key of its own, and all are in one window."""
    file = bench.folder / "keys.jsonl"
    line = '{"type":"ToolCallStarted","ts":1780000000,"agent_id":"r","input":{"n":%d}}\n'
    with open(file, "w") as out:
        out.writelines(line % number for number in range(keys))
    peak = 0.0
    with subprocess.Popen([BINARY, "run", "-c", bench.host(ALERT + LOOPS).ini, file]) as process:
        while process.poll() is None:
            peak = max(peak, memory_mb(process.pid))
            time.sleep(0.02)
    file.unlink()
    return peak


def run(bench: Bench) -> None:
    file = bench.event_file()
    base = bench.run_seconds(COST_LOG, file)
    base_cpu = bench.median(partial(cpu_seconds, bench, COST_LOG, file))
    bench.show("the file job", bench.events / base, "events/s", f"{base_cpu:.2f} s of CPU")
    for name, rule in RULES.items():
        taken = bench.run_seconds(ALERT + rule, file)
        cpu = bench.median(partial(cpu_seconds, bench, ALERT + rule, file))
        note = f"{base / taken:.2f}x its rate, {cpu / base_cpu:.2f}x its CPU time"
        bench.show(name, bench.events / taken, "events/s", note)
    for keys in (bench.events // 10, bench.events, 3 * bench.events):
        bench.show(f"memory of host and worker, {keys:,} keys", peak_memory(bench, keys), "MB")
