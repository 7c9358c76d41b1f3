"""Recording into the ledger, and reports and the console over ten times as many calls."""

import importlib
import importlib.util
import random
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.request import HTTPCookieProcessor, OpenerDirector, ProxyHandler, build_opener

from harness import BINARY, Host
from measure import Bench, seconds

SECTIONS = "[plugin ledger]\nfile = ledger.db"
MONTH_START_MS = 1_796_083_200_000  # 2026-12-01
MONTH_MS = 31 * 86_400_000
CALLS_PER_RUN = 5
TAILS = 9973
MODELS = 500
MONTH = "since=2026-12-01&until=2026-12-31"
REPORTS = (
    "--by day,model --timezone Asia/Kathmandu",
    "--by labels.team",
    "--by tool",
    "--format table",
    "--format html",
)
VIEWS = (
    f"spend?{MONTH}",
    f"spend?{MONTH}&model=model-7",
    f"spend?{MONTH}&agent=agent-7",
    f"spend?{MONTH}&service=service-1",
    f"spend?{MONTH}&labels.team=team-1",
    f"spend?{MONTH}&by=labels.team",
    f"spend?{MONTH}&by=tool",
    f"spend?{MONTH}&by=run",
    "spend?since=2026-12-17&until=2026-12-30&compare=1",
    "spend?since=2026-12-17&until=2026-12-17",
    f"quality?{MONTH}",
)
SUMS = "count(*), sum(cost), sum(input), sum(cache_read), sum(output)"
# Each report gives more figures than its query: all have percentiles, a total and the runs' agents.
DUCKDB_QUERIES = {
    "--by day,model": f"SELECT ts::DATE, model, {SUMS} FROM calls GROUP BY ALL ORDER BY 1, 4 DESC",
    "--by model": f"SELECT model, {SUMS}, quantile_disc(duration_us, [0.5, 0.95, 0.99])"
    " FROM calls GROUP BY ALL ORDER BY 3 DESC",
    "--by run": f"SELECT run, {SUMS} FROM calls GROUP BY ALL ORDER BY 3 DESC LIMIT 50",
}
# Rows like those of month_of_calls(). Reading its text would take longer than all the rest.
DUCKDB_TABLE = f"""
    CREATE TABLE IF NOT EXISTS calls AS SELECT
        epoch_ms({MONTH_START_MS} + i * {MONTH_MS} // $count) AS ts,
        'model-' || hash(i // {CALLS_PER_RUN}) % {MODELS} AS model,
        md5((i // {CALLS_PER_RUN})::VARCHAR) AS run,
        (hash(i % {TAILS}, 1) % 10000000 * 10000)::BIGINT AS cost,
        (hash(i % {TAILS}, 2) % 9000)::BIGINT AS input,
        (hash(i % {TAILS}, 3) % 9000)::BIGINT AS cache_read,
        (hash(i % {TAILS}, 4) % 1200)::BIGINT AS output,
        (hash(i % {TAILS}, 5) % 30000 * 100)::BIGINT AS duration_us
    FROM range($count) AS numbers(i)"""


def call_tails(pick: random.Random) -> list[str]:
    return [
        f'"usage":{{"input_tokens":{pick.randint(100, 9000)},'
        f'"output_tokens":{pick.randint(30, 1200)},'
        f'"cache_read_tokens":{pick.randint(0, 9000)}}},"cost_usd":{pick.randint(1, 10**7)}e-8,'
        f'"duration_ms":{pick.lognormvariate(7, 0.6):.1f}}}\n'
        for _ in range(TAILS)
    ]


def month_of_calls(count: int, models: int, with_ids: bool = False) -> Iterator[str]:
    """Model calls alone, spread evenly over a month, in runs that each keep to one model."""
    pick = random.Random(1)
    tails = call_tails(pick)
    head = ""
    for i in range(count):
        if i % CALLS_PER_RUN == 0:
            agent = pick.randrange(20)
            head = (
                f'{{"type":"ModelCallComplete","model":"model-{pick.randrange(models)}",'
                f'"agent_id":"{pick.getrandbits(128):032x}","agent_name":"agent-{agent}",'
                f'"service":"service-{agent % 4}","labels":{{"team":"team-{pick.randrange(6)}"}},'
            )
        identity = f'"id":"call-{i}",' if with_ids else ""
        yield f'{head}{identity}"ts":{MONTH_START_MS + i * MONTH_MS // count},{tails[i % TAILS]}'


def month_of_runs(count: int) -> Iterator[str]:
    """Runs with `count` calls in all, and a tool call between each two. A run takes a minute, uses
    its agent's two models and four tools, and has its labels on its end alone."""
    pick = random.Random(1)
    calls = call_tails(pick)
    tools = [
        f'"duration_ms":{pick.lognormvariate(4.5, 1):.1f},'
        f'"success":{"true" if pick.random() > 0.04 else "false"}}}\n'
        for _ in range(TAILS)
    ]
    for first in range(0, count, CALLS_PER_RUN):
        agent, ts = pick.randrange(20), MONTH_START_MS + first * MONTH_MS // count
        who = f'"agent_id":"{pick.getrandbits(128):032x}","service":"service-{agent % 4}"'
        named = f'{who},"agent_name":"agent-{agent}"'
        for i in range(first, first + CALLS_PER_RUN):
            if i > first:
                tool = f'"tool_name":"tool-{agent + pick.getrandbits(2)}"'
                yield f'{{"type":"ToolCallComplete",{who},{tool},"ts":{ts},{tools[i % TAILS]}'
            ts += 12_000
            model = f'"model":"model-{agent % 11 + (i == first)}"'
            yield f'{{"type":"ModelCallComplete",{named},{model},"ts":{ts - 100},{calls[i % TAILS]}'
        labels = f'"labels":{{"team":"team-{pick.randrange(6)}"}}'
        yield f'{{"type":"AgentRunComplete",{named},{labels},"ts":{ts}}}\n'


def write(path: Path, lines: Iterator[str]) -> Path:
    if not path.exists():
        with path.with_suffix(".part").open("w") as out:
            out.writelines(lines)
        path.with_suffix(".part").rename(path)
    return path


def with_ids(events: Path) -> Iterator[str]:
    with events.open() as lines:
        for number, line in enumerate(lines):
            yield f'{line[:-2]},"id":"event-{number}"}}\n'


def time_intake(bench: Bench) -> None:
    count = bench.events // 4
    usual = bench.event_file(count)
    inputs = {
        "the usual events": usual,
        "the usual events, with ids": write(bench.folder / f"ids-{count}.jsonl", with_ids(usual)),
        "model calls alone": write(
            bench.folder / f"calls-{count}.jsonl", month_of_calls(count, 12)
        ),
        "model calls alone, with ids": write(
            bench.folder / f"calls-ids-{count}.jsonl", month_of_calls(count, 12, with_ids=True)
        ),
    }
    for title, file in inputs.items():
        bench.show(title, count / bench.run_seconds(SECTIONS, file), "events/s")


def query_seconds(connection: Any, sql: str) -> float:
    started = time.perf_counter()
    assert connection.execute(sql).fetchall()
    return time.perf_counter() - started


def rate(measure: partial[float]) -> float:
    return 1 / measure()


def compare_with_duckdb(bench: Bench, ledger: Path, count: int) -> None:
    """DuckDB has its file open, and each report is a new process."""
    if not importlib.util.find_spec("duckdb"):
        print("  DuckDB is not installed: pip install duckdb")
        return
    report = report_command(bench, ledger)
    file = bench.folder / f"calls-{count}.duckdb"
    with closing(importlib.import_module("duckdb").connect(file)) as connection:
        connection.execute(DUCKDB_TABLE, {"count": count})
        connection.execute("CHECKPOINT")
        for options, sql in DUCKDB_QUERIES.items():
            ours = partial(seconds, [*report, *options.split()])
            theirs = partial(query_seconds, connection, sql)
            measures = {f"report {options}": ours, "  DuckDB": theirs}
            bench.side_by_side({k: partial(rate, v) for k, v in measures.items()}, "a second")


def a_run_of(ledger: Path) -> str:
    with closing(sqlite3.connect(ledger)) as db:
        middle_ns = (MONTH_START_MS + MONTH_MS // 2) * 1_000_000
        found = db.execute("SELECT agent_id FROM model_calls WHERE ts_ns > ? LIMIT 1", [middle_ns])
        return str(found.fetchone()[0])


def record(folder: Path, events: Iterator[str]) -> Path:
    """A ledger of the events, made once."""
    if not folder.exists():
        part = folder.with_suffix(".part")
        shutil.rmtree(part, ignore_errors=True)
        command = Host(part).configure(SECTIONS).command_line("run")
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
            assert process.stdin
            while text := "".join(islice(events, 4096)):
                process.stdin.write(text)
        assert process.returncode == 0
        part.rename(folder)
    return folder / "ledger.db"


def report_command(bench: Bench, ledger: Path) -> list[str | Path]:
    return [BINARY, "report", "-c", bench.host(f"[plugin ledger]\nfile = {ledger}").ini]


def time_reports(bench: Bench, ledger: Path) -> None:
    report = report_command(bench, ledger)
    for options in (*REPORTS, f"--run {a_run_of(ledger)[:10]}"):
        measure = partial(seconds, [*report, *options.split()])
        bench.show(f"report {options}", 1000 * bench.median(measure), "ms")


def page_seconds(browser: OpenerDirector, address: str) -> float:
    started = time.perf_counter()
    with browser.open(address) as page:
        assert b"Nothing here" not in page.read()
    return time.perf_counter() - started


def time_console(bench: Bench, ledger: Path) -> None:
    with closing(bench.host(f"[plugin console]\nledger = {ledger}").start()) as host:
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        link = host.command("console").stdout.strip()
        browser.open(link.replace("?key=", "?confirm=")).close()  # As its button does.
        for view in (*VIEWS, f"run?id={a_run_of(ledger)}"):
            measure = partial(page_seconds, browser, f"http://127.0.0.1:{host.port}/console/{view}")
            title = view.replace(MONTH, "MONTH")
            bench.show(f"console {title}", 1000 * bench.median(measure), "ms")


def run(bench: Bench) -> None:
    count = 10 * bench.events
    time_intake(bench)
    with ThreadPoolExecutor() as pool:
        folders = [bench.folder / f"ledger-{name}-{count}" for name in ("calls", "runs")]
        events = [month_of_calls(count, MODELS), month_of_runs(count)]
        calls, runs = pool.map(record, folders, events)
    bench.show(f"{count:,} calls of {MODELS} models", calls.stat().st_size / count, "B/call")
    compare_with_duckdb(bench, calls, count)
    bench.show(f"{count:,} calls, with tools and runs", runs.stat().st_size / count, "B/call")
    time_console(bench, runs)
    time_reports(bench, runs)
