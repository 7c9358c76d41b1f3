"""Recording into the ledger, and reports over a month of ten times as many calls."""

import importlib
import importlib.util
import random
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from harness import BINARY
from measure import Bench, seconds

SECTIONS = "[plugin ledger]\nfile = ledger.db"
MONTH_START_MS = 1_796_083_200_000  # 2026-12-01
MONTH_MS = 31 * 86_400_000
CALLS_PER_RUN = 5
TAILS = 9973
REPORTS = (
    "--by day,model",
    "--by day,model --timezone Asia/Kathmandu",
    "--by model",
    "--by agent",
    "--by service",
    "--by labels.team",
    "--by week,agent",
    "--by tool",
    "--by run",
    "--format table",
    "--format html",
    "--where model=='model-7'",
    "--where labels.team=='team-1'",
    "--compare --since 2026-12-17 --until 2026-12-30",
)
SUMS = "count(*), sum(cost), sum(input), sum(cache_read), sum(output)"
# Each report gives more figures than its query: all have percentiles, a total and the runs' agents.
DUCKDB_QUERIES = {
    "--by day,model": f"SELECT ts::DATE, model, {SUMS} FROM calls GROUP BY ALL ORDER BY 1, 4 DESC",
    "--by model": f"SELECT model, {SUMS}, quantile_disc(duration_us, [0.5, 0.95, 0.99])"
    " FROM calls GROUP BY ALL ORDER BY 3 DESC",
    "--by run": f"SELECT run, {SUMS} FROM calls GROUP BY ALL ORDER BY 3 DESC LIMIT 50",
}
DUCKDB_TABLE = """
    CREATE TABLE calls AS SELECT epoch_ms(ts::BIGINT) AS ts, model, agent_id AS run,
        agent_name, service, labels.team,
        (cost_usd * 1e12)::BIGINT AS cost, usage.input_tokens AS input,
        usage.cache_read_tokens AS cache_read, usage.output_tokens AS output,
        (duration_ms * 1000)::BIGINT AS duration_us
    FROM read_json(?, format = 'newline_delimited')"""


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
    count, usual = bench.events, bench.event_file()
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


def compare_with_duckdb(bench: Bench, report: list[str | Path], calls: Path) -> None:
    """DuckDB has its file open and uses every core; each report is a new process on one."""
    if not importlib.util.find_spec("duckdb"):
        print("  DuckDB is not installed: pip install duckdb")
        return
    file = bench.folder / "host" / "calls.duckdb"
    with closing(importlib.import_module("duckdb").connect(file)) as connection:
        connection.execute(DUCKDB_TABLE, [str(calls)])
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


def time_reports(bench: Bench) -> None:
    count = 10 * bench.events
    host = bench.host(SECTIONS)
    calls = write(host.folder / "calls.jsonl", month_of_calls(count, 500))
    subprocess.run([BINARY, "run", "-c", host.ini, calls], check=True)
    ledger = host.folder / "ledger.db"
    bench.show(f"ledger of {count:,} calls of 500 models", ledger.stat().st_size / count, "B/call")
    report: list[str | Path] = [BINARY, "report", "-c", host.ini]
    for options in (*REPORTS, f"--run {a_run_of(ledger)[:10]}"):
        measure = partial(seconds, [*report, *options.split()])
        bench.show(f"report {options}", bench.median(measure), "s")
    compare_with_duckdb(bench, report, calls)
    calls.unlink()


def run(bench: Bench) -> None:
    time_intake(bench)
    time_reports(bench)
