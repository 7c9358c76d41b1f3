"""Unusual inputs, many plugins, and each command."""

import json
import subprocess
import time
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from harness import BINARY, call, lines, wait_for
from job_http import COST_LOG, body_of, cpu_seconds, events_url, requests_a_second
from measure import Bench, memory_mb, seconds

ARCHIVE = "[plugin jsonl]\nfile = /dev/null\n"
THREE_TERMS = 'duration_ms >= 0 and labels.team != "search" and agent_name == "nobody"'


def written(bench: Bench, content: bytes | Iterable[dict[str, Any]]) -> Path:
    path = bench.folder / "sweep.jsonl"
    path.write_bytes(lines(content))
    return path


def show_run(bench: Bench, what: str, sections: str, file: Path, count: int) -> None:
    taken = bench.run_seconds(sections, file)
    bench.show(what, count / taken, "events/s", f"{file.stat().st_size / taken / 1e6:,.0f} MB/s")


def shapes(bench: Bench) -> None:
    count = bench.events // 2
    rows = bench.event_file(seed=3).read_bytes().splitlines()[:count]
    show_run(
        bench, "one JSON array", COST_LOG, written(bench, b"[" + b",".join(rows) + b"]"), count
    )
    pretty = "\n".join(json.dumps(json.loads(row), indent=2) for row in rows)
    show_run(bench, "pretty-printed", COST_LOG, written(bench, pretty.encode()), count)
    with_ids = b"".join(b'%s,"id":"%d"}\n' % (row[:-1], n) for n, row in enumerate(rows))
    show_run(bench, "an id on each", COST_LOG, written(bench, with_ids), count)
    custom = ({"type": f"Step{n % 50}", "n": n, "note": "x" * 100} for n in range(count))
    show_run(bench, "custom events, to jsonl", ARCHIVE, written(bench, custom), count)
    large = [{"type": "ToolCallStarted", "input": {"text": 'a "line"\n' * 90_000}}] * 300
    show_run(bench, "1 MB tool inputs, to jsonl", ARCHIVE, written(bench, large), 300)

    file = bench.event_file(seed=3)
    command = f"cat {file} | {BINARY} run -c {bench.host(COST_LOG).ini}"
    bench.show("through a pipe", bench.events / seconds(["sh", "-c", command]), "events/s")


def many(count: int, options: str = "") -> str:
    section = "[plugin p{0}]\nuse = cost-logger\nfile = p{0}.log\n{1}\n"
    return "".join(section.format(n, options) for n in range(count))


def worker_seconds(bench: Bench, sections: str) -> float:
    """The CPU time of one worker for the event file, which intake does not blur."""
    host = bench.host(sections).start()
    host.command("emit", bench.event_file())
    host.drain()
    used = cpu_seconds(host.status()["plugins"][0]["pid"])
    host.close()
    return used


def plugins(bench: Bench) -> None:
    file = bench.event_file()
    show_run(bench, "jsonl", "[plugin jsonl]\nfile = out.jsonl", file, bench.events)
    show_run(bench, "cost-logger as a thread", many(1, "isolation = thread"), file, bench.events)
    show_run(bench, "cost-logger in a sandbox", many(1, "isolation = sandbox"), file, bench.events)
    for count in (8, 50):
        show_run(bench, f"{count} cost-loggers", many(count), file, bench.events)
    mixed = many(2) + (
        "[plugin jsonl]\nfile = failures\nwhen = success == false\n[plugin prometheus]\n"
        "[plugin ledger]\nfile = ledger.db\n[plugin budget]\nlimit = 100\nby = agent\n"
        "[plugin ffi]\nlibrary = libc.so.6\non = ToolCallComplete\ncall = int atoi(str tool_name)\n"
        "[plugin exec]\ncommand = true\non = BudgetExceeded\n"
    )
    show_run(bench, "8 plugins of 7 kinds, the ledger among them", mixed, file, bench.events)
    none, three = (
        bench.median(partial(worker_seconds, bench, f"{ARCHIVE}when = {text}"))
        for text in ("false", THREE_TERMS)
    )
    bench.show("a filter of three terms", (three - none) / bench.events * 1e9, "ns/event")


def daemon_inputs(bench: Bench) -> None:
    host = bench.host(COST_LOG, "follow = in.jsonl").start()
    started = time.perf_counter()
    host.command("emit", bench.event_file())
    host.drain()
    bench.show("the Unix socket", bench.events / (time.perf_counter() - started), "events/s")
    started = time.perf_counter()
    (host.folder / "in.jsonl").symlink_to(bench.event_file())
    wait_for(lambda: host.status()["events"]["accepted"] == 2 * bench.events, 120)
    host.drain()
    bench.show("a followed file", bench.events / (time.perf_counter() - started), "events/s")

    host.configure(COST_LOG + "\n" + ARCHIVE).command("reload")
    started = time.perf_counter()
    host.command("replay", "jsonl", "--history")
    wait_for(lambda: host.plugin("jsonl")["handled"] == 2 * bench.events, 120)
    bench.show("replay, to jsonl", 2 * bench.events / (time.perf_counter() - started), "events/s")
    host.close()


def fifty_plugins(bench: Bench) -> None:
    host = bench.host(many(50))
    bench.show("check, 50 plugins", 1000 * seconds([BINARY, "check", "-c", host.ini]), "ms")
    started = time.perf_counter()
    host.start()
    bench.show("start, 50 plugins", 1000 * (time.perf_counter() - started), "ms")
    for command in (["status"], ["reload"], ["emit", json.dumps(call())], ["skip", "p0"]):
        taken = seconds([BINARY, *command, "-c", host.ini])
        bench.show(f"{command[0]}, 50 plugins", 1000 * taken, "ms")
    for count in (100, 1):
        rate = count * requests_a_second(events_url(host), body_of(bench, count), seconds=4)
        host.drain()
        bench.show(f"{count} a POST, 8 connections, 50 plugins", rate, "events/s")
    bench.show("memory, 50 plugins", memory_mb(host.process.pid, "RssAnon"), "MB", "private")
    host.close()


def full_journal(bench: Bench) -> None:
    """A restart with a whole window of ids, and a journal near the default cap."""
    host = bench.host(COST_LOG, "retain_size = 10GiB").start()
    emit = [str(BINARY), "emit", "-c", str(host.ini)]
    with_ids = b"".join(b'{"type":"T","id":%d}\n' % n for n in range(8 * bench.events))
    subprocess.run(emit, input=with_ids, stdout=subprocess.DEVNULL, check=True)
    seconds([*emit, *[bench.event_file()] * 50])
    host.kill()
    started = time.perf_counter()
    host.start()
    size = host.status()["journal"]["bytes"] / 1e9
    bench.show(
        f"restart over {size:.1f} GB and a window of ids", time.perf_counter() - started, "s"
    )
    bench.show("memory after it", memory_mb(host.process.pid), "MB")
    host.close()
    bench.host("")


def run(bench: Bench) -> None:
    for part in (shapes, plugins, daemon_inputs, fifty_plugins, full_journal):
        part(bench)
