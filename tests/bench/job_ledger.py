"""Recording into the ledger, and reports over a month of ten times as many calls."""

import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import BINARY
from measure import Bench, seconds

SECTIONS = "[plugin ledger]\nfile = ledger.db"
MONTH_START_MS = 1_796_083_200_000  # 2026-12-01
MONTH_MS = 31 * 86_400_000
CALLS_PER_RUN = 5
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
)


def month_of_calls(count: int, models: int, with_ids: bool = False) -> Iterator[str]:
    """Model calls alone, spread evenly over a month, in runs that each keep to one model."""
    pick = random.Random(1)
    tails = [
        f'"usage":{{"input_tokens":{pick.randint(100, 9000)},'
        f'"output_tokens":{pick.randint(30, 1200)},'
        f'"cache_read_tokens":{pick.randint(0, 9000)}}},"cost_usd":{pick.randint(1, 10**7)}e-8,'
        f'"duration_ms":{pick.lognormvariate(7, 0.6):.1f}}}\n'
        for _ in range(9973)
    ]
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
        yield f'{head}{identity}"ts":{MONTH_START_MS + i * MONTH_MS // count},{tails[i % 9973]}'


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


def time_reports(bench: Bench) -> None:
    count = 10 * bench.events
    host = bench.host(SECTIONS)
    command: list[str | Path] = [BINARY, "run", "-c", host.ini]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        assert process.stdin
        process.stdin.writelines(month_of_calls(count, 500))
    assert process.returncode == 0
    size = (host.folder / "ledger.db").stat().st_size
    bench.show(f"ledger of {count:,} calls of 500 models", size / count, "B/call")
    for options in REPORTS:
        report: list[str | Path] = [BINARY, "report", "-c", host.ini, *options.split()]
        bench.show(f"report {options}", bench.median(partial(seconds, report)), "s")


def run(bench: Bench) -> None:
    time_intake(bench)
    time_reports(bench)
