"""The commands and clients that people and hooks wait for."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from harness import BINARY, Host, call
from job_http import COST_LOG
from job_otlp import Spans
from measure import Bench, seconds
from otlp_wire import export
from signalbus import Client, ModelCallComplete, Usage

SECTIONS = f"""{COST_LOG}
[plugin ledger]
file = ledger.db
[plugin budget]
limit = 1000000
by = agent
[plugin prometheus]
[plugin loops]
use = alert
on = ToolCallStarted
by = agent_id, tool_name, input
window = 10m
fire = count >= 1000
stop = true
"""
HOOK = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Read", "tool_input": {}}
TRIES = 20


def show_wait(bench: Bench, what: str, act: Callable[[], object]) -> None:
    started = time.perf_counter()
    for _ in range(TRIES):
        act()
    bench.show(what, 1000 * (time.perf_counter() - started) / TRIES, "ms")


def short_commands(bench: Bench, host: Host) -> None:
    url = f"http://127.0.0.1:{host.port}"
    for name, *more in (["check"], ["status"], ["reload"], ["emit", json.dumps(call())]):
        show_wait(bench, name, partial(seconds, [*host.command_line(name), *more]))
    show_wait(bench, "restart", partial(seconds, [*host.command_line("restart"), "cost-logger"]))
    show_wait(bench, "prices MODEL", partial(seconds, [*host.command_line("prices"), "gpt-5"]))
    hook = json.dumps(HOOK).encode()
    asking = host.env | {"SIGNALBUS_URL": url}
    guard = partial(subprocess.run, [BINARY, "guard"], input=hook, env=asking, check=True)
    show_wait(bench, "guard, before a tool", guard)
    show_wait(bench, "GET /metrics", partial(host.request, "GET", "/metrics"))


def python_client(bench: Bench, host: Host) -> None:
    count = bench.events // 20
    event = ModelCallComplete(model="gpt-5", usage=Usage(input_tokens=900, output_tokens=80))
    client = Client(f"http://127.0.0.1:{host.port}", service="shop")
    started = time.perf_counter()
    for _ in range(count):
        client.emit(event)
    client.flush()
    bench.show("Python, emit", count / (time.perf_counter() - started), "events/s")
    assert client.stats.sent == count
    host.drain()
    show_wait(bench, "Python, a budget's answer", partial(client.budget, agent_name="support"))


def backup(bench: Bench, host: Host) -> None:
    copy = bench.folder / "backup"
    shutil.rmtree(copy, ignore_errors=True)
    taken = seconds([*host.command_line("backup"), copy])
    size = sum(file.stat().st_size for file in copy.rglob("*") if file.is_file()) / 1e6
    bench.show("backup", size / taken, "MB/s", f"of {size:.0f} MB")
    shutil.rmtree(copy)


def explain(bench: Bench, host: Host) -> None:
    maker = Spans()
    requests = [maker.runs(50) for _ in range(bench.events // 10_000)]
    file = bench.folder / "spans.json"
    file.write_text("".join(json.dumps(export(spans)) + "\n" for spans in requests))
    taken = seconds([*host.command_line("explain"), file])
    bench.show("explain", sum(map(len, requests)) / taken, "spans/s")


def run(bench: Bench) -> None:
    with closing(bench.host(SECTIONS).start()) as host:
        host.command("emit", bench.event_file())
        host.drain()
        for part in (short_commands, python_client, backup, explain):
            part(bench, host)
