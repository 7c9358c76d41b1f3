"""Events over HTTP to a cost log, each synced before its reply."""

import http.client
import os
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Host, call, compile_plugin, lines
from measure import HERE, Bench, memory_mb, peer

COST_LOG = "[plugin cost-logger]\nfile = costs.log"
SECONDS = 10
FLUENT_BIT_PORT = 19880  # As in its config.


def body_of(bench: Bench, count: int, as_array: bool = False) -> Path:
    events = bench.event_file(20_000, seed=2).read_bytes().splitlines()[-count:]
    path = bench.folder / "body"
    path.write_bytes(b"[" + b",".join(events) + b"]" if as_array else b"\n".join(events) + b"\n")
    return path


def requests_a_second(url: str, body: Path, connections: int = 8, seconds: int = SECONDS) -> float:
    load = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", str(HERE / "post.lua"), url]
    output = subprocess.check_output([*load, "--", body, "application/json"], text=True)
    assert "Non-2xx" not in output, output
    return float(re.findall(r"Requests/sec: *(\S+)", output)[0])


def events_url(host: Host) -> str:
    return f"http://127.0.0.1:{host.port}/v1/events"


@dataclass
class Posts:
    events: int
    connections: int
    seconds: int
    warm_seconds: int = 0

    def __str__(self) -> str:
        age = "warm" if self.warm_seconds else f"the first {self.seconds} s"
        return f"{self.events} a POST, {self.connections} connections, {age}"

    def rate(self, url: str, body: Path) -> float:
        return self.events * requests_a_second(url, body, self.connections, self.seconds)

    def warm_up(self, url: str, body: Path) -> None:
        if self.warm_seconds:
            requests_a_second(url, body, self.connections, self.warm_seconds)


def delivered_rate(bench: Bench, posts: Posts, sections: str = COST_LOG) -> float:
    """The time includes waiting for the plugins to catch up. Fluent Bit needs an array."""
    body = body_of(bench, posts.events, as_array=posts.events > 1)
    host = bench.host(sections).start()
    posts.warm_up(events_url(host), body)
    host.drain()
    rate = posts.rate(events_url(host), body)
    ended = time.perf_counter()
    host.drain()
    rate *= posts.seconds / (posts.seconds + time.perf_counter() - ended)
    host.close()
    return rate


def fluent_bit_rate(bench: Bench, posts: Posts) -> float:
    body = body_of(bench, posts.events, as_array=posts.events > 1)
    url = f"http://127.0.0.1:{FLUENT_BIT_PORT}/events"
    command = ["fluent-bit", "-q", "-c", HERE / "peers/fluent-bit-http.yaml"]
    with peer(command, FLUENT_BIT_PORT, bench.host("").folder):
        posts.warm_up(url, body)
        return posts.rate(url, body)


def compare(bench: Bench, posts: Posts) -> None:
    measures = {str(posts): partial(delivered_rate, bench, posts)}
    if shutil.which("fluent-bit"):
        measures["  Fluent Bit, in memory"] = partial(fluent_bit_rate, bench, posts)
    bench.side_by_side(measures, "events/s")


def latencies_ms(bench: Bench) -> list[float]:
    """From just before each request is sent to its handler, at 1,000 a second."""
    plugin = compile_plugin(HERE / "latency/latency.c", bench.folder / "latency.so", "-O2")
    host = bench.host(f"{COST_LOG}\n[plugin latency]\nuse = {plugin}").start()
    client = http.client.HTTPConnection("127.0.0.1", host.port)
    started = time.perf_counter()
    for sent in range(SECONDS * 1000):
        time.sleep(max(0, started + sent / 1000 - time.perf_counter()))
        client.request("POST", "/v1/events", lines([call(ts=time.time_ns())]))
        client.getresponse().read()
    host.close()
    return [int(line) / 1e6 for line in host.read("stdout").split()]


def cpu_seconds(pid: int) -> float:
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    return own + sum(map(cpu_seconds, children))


def backlog_and_idle(bench: Bench) -> None:
    fifo = bench.folder / "unread"
    fifo.unlink(missing_ok=True)
    os.mkfifo(fifo)
    with open(fifo, "r+b", buffering=0):
        host = bench.host(f"{COST_LOG}\n[plugin jsonl]\nfile = {fifo}", "stop_timeout = 1s").start()
        before = cpu_seconds(host.process.pid)
        time.sleep(SECONDS)
        used = cpu_seconds(host.process.pid) - before
        bench.show("idle, with two plugins", 100 * used / SECONDS, "% of CPU")

        while host.plugin("jsonl")["backlog"] < 10 * bench.events:
            requests_a_second(events_url(host), body_of(bench, 100), seconds=2)
        backlog = host.plugin("jsonl")["backlog"]
        bench.show(f"memory with a backlog of {backlog:,}", memory_mb(host.process.pid), "MB")
        host.kill()
        started = time.perf_counter()
        host.start()
        size = host.status()["journal"]["bytes"] / 1e9
        bench.show(
            f"restart over that journal of {size:.1f} GB", time.perf_counter() - started, "s"
        )
        host.close()


def run(bench: Bench) -> None:
    compare(bench, Posts(100, 8, seconds=3))
    compare(bench, Posts(100, 8, seconds=3, warm_seconds=5))
    for connections in (8, 64, 500):
        compare(bench, Posts(1, connections, seconds=3))
    for posts in (Posts(1, 1, seconds=2), Posts(100, 500, seconds=3)):
        bench.show(str(posts), delivered_rate(bench, posts), "events/s")

    percentiles = statistics.quantiles(latencies_ms(bench), n=100)
    bench.show("request to handler at 1,000 events/s, median", percentiles[49], "ms")
    bench.show("request to handler at 1,000 events/s, 99th percentile", percentiles[98], "ms")
    backlog_and_idle(bench)
