"""Events over HTTP to a cost log, each synced before its reply."""

import http.client
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import time
from pathlib import Path

from harness import Host, call, compile_plugin, lines, wait_for
from measure import HERE, Bench, memory_mb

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


def delivered_rate(bench: Bench, body: Path, connections: int = 8, seconds: int = SECONDS) -> float:
    """The time includes waiting for the plugin to catch up."""
    host = bench.host(COST_LOG).start()
    started = time.perf_counter()
    requests_a_second(events_url(host), body, connections, seconds)
    host.drain()
    rate: float = host.status()["events"]["accepted"] / (time.perf_counter() - started)
    host.close()
    return rate


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fluent_bit_rate(body: Path) -> float:
    command = ["fluent-bit", "-q", "-c", str(HERE / "peers/fluent-bit-http.yaml")]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as peer:
        try:
            wait_for(lambda: is_listening(FLUENT_BIT_PORT))
            return 100 * requests_a_second(f"http://127.0.0.1:{FLUENT_BIT_PORT}/events", body)
        finally:
            peer.terminate()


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
    ours = bench.median(lambda: delivered_rate(bench, body_of(bench, 100)))
    bench.show("100 events a POST, 8 connections", ours, "events/s")
    array = body_of(bench, 100, as_array=True)
    assert len(json.loads(array.read_bytes())) == 100
    bench.show("the same as a JSON array", delivered_rate(bench, array), "events/s")
    if shutil.which("fluent-bit"):
        theirs = bench.median(lambda: fluent_bit_rate(array))
        bench.show(
            "Fluent Bit, in memory", theirs, "events/s", f"signalbus is {ours / theirs:.1f}x"
        )
    for count, connections in ((100, 500), (1, 1), (1, 8), (1, 500)):
        rate = delivered_rate(bench, body_of(bench, count), connections, seconds=4)
        bench.show(f"{count} a POST, {connections} connections", rate, "events/s")

    percentiles = statistics.quantiles(latencies_ms(bench), n=100)
    bench.show("request to handler at 1,000 events/s, median", percentiles[49], "ms")
    bench.show("request to handler at 1,000 events/s, 99th percentile", percentiles[98], "ms")
    backlog_and_idle(bench)
