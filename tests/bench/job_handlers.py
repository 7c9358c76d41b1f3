"""handlers that need no compiler: ffi and exec, over the file of events"""

import sys
from pathlib import Path

from harness import ROOT
from measure import Bench

COST_LOG = "[plugin cost-logger]\nfile = costs.log"
FFI = """
[plugin ffi]
library = libc.so.6
call = int strncmp(str type, str agent_id, size_t len(agent_id))
"""
FFI_VARIADIC = """
[plugin ffi]
library = libc.so.6
on = ToolCallComplete
call = int snprintf(ptr null, size_t 0, str "%s took %f ms", ..., str tool_name, double duration_ms)
"""
ANSWERING_SCRIPT = r'open ANSWERS, ">&=3"; syswrite ANSWERS, "ok\n" while <STDIN>'
PARSING_SCRIPT = """
import json, sys
answers, rest = open(3, "wb"), b""
while chunk := sys.stdin.buffer.read1(1 << 20):
    *lines, rest = (rest + chunk).split(b"\\n")
    for line in lines:
        json.loads(line.decode())
    answers.write(b"ok\\n" * len(lines))
    answers.flush()
"""
COST_HANDLER = """
from signalbus import ModelCallComplete, SignalBus
bus, total = SignalBus(), 0.0
@bus.on(ModelCallComplete)
async def add(event):
    global total
    total += event.cost_usd
"""
ANY_HANDLER = """
from signalbus import SignalBus
bus = SignalBus()
@bus.on_any
async def ignore(event):
    pass
"""


def python(folder: Path, name: str, source: str, runner: str = "") -> str:
    (folder / name).write_text(source)
    return (
        f"command = {sys.executable} {runner} {folder / name}\n"
        f"env.PYTHONPATH = {ROOT / 'plugin-api/python/src'}"
    )


def run(bench: Bench) -> None:
    file = bench.event_file()
    baseline = bench.run_seconds(COST_LOG, file)
    bench.show("cost-logger", bench.events / baseline, "events/s")
    for what, section in (("every event", FFI), ("snprintf for each tool call", FFI_VARIADIC)):
        taken = bench.run_seconds(section, file)
        note = f"{baseline / taken:.0%} of cost-logger's rate"
        bench.show(f"ffi, {what}", bench.events / taken, "events/s", note)

    streams = {
        "Perl answers each line": f"command = perl -e '{ANSWERING_SCRIPT}'",
        "Python parses each line": python(bench.folder, "parse.py", PARSING_SCRIPT),
        "@bus.on(ModelCallComplete)": python(bench.folder, "cost.py", COST_HANDLER, "-m signalbus"),
        "@bus.on_any": python(bench.folder, "any.py", ANY_HANDLER, "-m signalbus"),
    }
    for what, command in streams.items():
        taken = bench.run_seconds(f"[plugin exec]\nmode = stream\n{command}", file)
        bench.show(f"exec stream, {what}", bench.events / taken, "events/s")

    few = min(bench.events, 2000)
    taken = bench.run_seconds("[plugin exec]\ncommand = true", bench.event_file(few))
    bench.show("exec each, true", few / taken, "events/s")
