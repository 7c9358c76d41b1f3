"""What the benchmark's jobs share. A job is a module job_NAME.py with a `run(bench)`."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import BINARY, Host, is_listening, wait_for

HERE = Path(__file__).resolve().parent


@dataclass
class Bench:
    folder: Path
    events: int
    repeats: int

    def event_file(self, count: int | None = None, seed: int = 1) -> Path:
        """A file of generated events, made once."""
        count = count or self.events
        path = self.folder / f"events-{count}-{seed}.jsonl"
        if not path.exists():
            with open(path.with_suffix(".part"), "wb") as out:
                generator = [sys.executable, str(HERE / "gen_events.py"), str(count), str(seed)]
                subprocess.run(generator, stdout=out, check=True)
            path.with_suffix(".part").rename(path)
        with open(path, "rb") as warm:  # So that whoever reads it first pays no more.
            while warm.read(1 << 20):
                pass
        return path

    def host(self, sections: str, settings: str = "") -> Host:
        """A host in an emptied folder."""
        shutil.rmtree(self.folder / "host", ignore_errors=True)
        os.sync()  # So that no run pays for what the one before it left unwritten.
        host: Host = Host(self.folder / "host").configure(sections, settings)
        host.env = dict(os.environ)
        return host

    def median(self, measure: Callable[[], float]) -> float:
        return statistics.median(measure() for _ in range(self.repeats))

    def side_by_side(self, measures: dict[str, Callable[[], float]], unit: str) -> None:
        """Times them in turn, so that all meet the same noise. The first is signalbus."""
        rounds = [[measure() for measure in measures.values()] for _ in range(self.repeats)]
        medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
        for place, (what, rate) in enumerate(zip(measures, medians, strict=True)):
            self.show(what, rate, unit, f"the first is {medians[0] / rate:.2f}x" if place else "")

    def run_seconds(self, sections: str, file: Path) -> float:
        """The median time of `signalbus run` over `file`, each time in an empty folder."""
        return self.median(lambda: seconds([BINARY, "run", "-c", self.host(sections).ini, file]))

    def show(self, what: str, value: float, unit: str, note: str = "") -> None:
        number = f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
        print(f"  {what:<58}{number:>12} {unit:<9} {note}".rstrip(), flush=True)


def seconds(command: Sequence[str | Path]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert done.returncode == 0, done.stderr.decode()
    return time.perf_counter() - started


@contextmanager
def peer(command: Sequence[str | Path], port: int, folder: Path) -> Iterator[int]:
    """Runs a peer that listens on `port`, and gives its process id."""
    environment = {**os.environ, "RUN_DIR": str(folder)}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        try:
            wait_for(lambda: is_listening(port))
            yield process.pid
        finally:
            process.terminate()


def memory_mb(pid: int, field: str = "VmHWM") -> float:
    """The peak resident memory of a process and its children together."""
    total = 0.0
    try:
        for line in Path(f"/proc/{pid}/status").read_text().splitlines():
            if line.startswith(field + ":"):
                total += int(line.split()[1]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(memory_mb(int(child), field) for child in children.read_text().split())
    except (FileNotFoundError, ProcessLookupError):
        pass
    return total
