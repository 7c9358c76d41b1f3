"""An edge host to a NATS server to a central host, with what sizing a fleet needs."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

from harness import Host, wait_for
from measure import Bench, memory_mb
from nats_broker import Node

EVENTS_PER_REQUEST = 2000
IDLE_SECONDS = 5
KEEP_ALL = "retain_size = 1000GiB"

Figures = dict[tuple[str, str], float]


def pid_of(server: Host | Node) -> int:
    assert server.process
    return int(server.process.pid)


def cpu_seconds(pid: int) -> float:
    """The time on a CPU of a process's living threads and children."""
    total = 0.0
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            total += int((task / "schedstat").read_text().split()[0]) / 1e9
            total += sum(
                cpu_seconds(int(child)) for child in (task / "children").read_text().split()
            )
        except (FileNotFoundError, ProcessLookupError):
            continue
    return total


@contextmanager
def timed(figures: Figures, what: str, count: int, **pids: int) -> Iterator[None]:
    """Records the rate, and each named process's CPU time and peak memory."""
    before = {name: cpu_seconds(pid) for name, pid in pids.items()}
    started = time.perf_counter()
    yield
    figures[what, "events/s"] = count / (time.perf_counter() - started)
    for name, pid in pids.items():
        figures[f"{what}: CPU of the {name}", "us/event"] = (
            (cpu_seconds(pid) - before[name]) / count * 1e6
        )
        figures[f"{what}: peak memory of the {name}", "MB"] = memory_mb(pid)


def journal_bytes(host: Host) -> float:
    return float(host.status()["journal"]["bytes"])


def send(bench: Bench, node: Node, figures: Figures) -> None:
    sections = node.section("nats-out", max_size=max(bench.events * 1000, 1 << 20))
    with open(bench.event_file(), "rb") as file:
        bodies = list(iter(lambda: b"".join(islice(file, EVENTS_PER_REQUEST)), b""))
    with closing(bench.host(sections, KEEP_ALL).start()) as edge:
        with timed(figures, "out", bench.events, edge=pid_of(edge), broker=pid_of(node)):
            for body in bodies:
                edge.post(body)
            edge.drain()
        figures["in the edge's journal", "B/event"] = journal_bytes(edge) / bench.events
    figures["in the stream, each replica", "B/event"] = (
        node.stream()["state"]["bytes"] / bench.events
    )


def start_central(bench: Bench, node: Node) -> Host:
    sections = node.section("nats-in") + "[plugin cost-logger]\nfile = costs.log"
    central = bench.host(sections, KEEP_ALL)
    central.start()
    return central


def take_all(central: Host, node: Node, count: int, what: str, figures: Figures) -> None:
    def is_empty() -> bool:
        time.sleep(0.02)
        return bool(node.messages() == 0)

    with timed(figures, what, count, central=pid_of(central), broker=pid_of(node)):
        wait_for(is_empty, 3600)
        central.drain()
    assert central.status()["events"]["accepted"] == count


def receive(bench: Bench, node: Node, figures: Figures) -> None:
    with closing(start_central(bench, node)) as central:
        take_all(central, node, bench.events, "in", figures)
        figures["in the central journal", "B/event"] = journal_bytes(central) / bench.events
        time.sleep(2)
        before = cpu_seconds(pid_of(central))
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(pid_of(central)) - before) / IDLE_SECONDS
        figures["idle central host", "% of a core"] = share * 100


def receive_singly(bench: Bench, node: Node, figures: Figures) -> None:
    """The worst case, which many quiet edges come near."""
    count = max(bench.events // 10, 1)
    with open(bench.event_file(), "rb") as file:
        events = enumerate(islice(file, count))
        node.publish((f"signalbus.v1.8.{number % 8}", line) for number, line in events)
    wait_for(lambda: node.messages() == count, 600)
    with closing(start_central(bench, node)) as central:
        take_all(central, node, count, "in, one event a message", figures)


def one_trip(bench: Bench) -> Figures:
    figures: Figures = {}
    with Node(bench.folder / "node") as node:
        send(bench, node.start(), figures)
        receive(bench, node, figures)
        receive_singly(bench, node, figures)
    shutil.rmtree(node.folder)
    return figures


def run(bench: Bench) -> None:
    trips = [one_trip(bench) for _ in range(bench.repeats)]
    for what, unit in trips[0]:
        bench.show(what, median(trip[what, unit] for trip in trips), unit)
