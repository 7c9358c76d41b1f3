"""The worst input at and past each stated limit, with memory and CPU time capped.

Sanitizers cannot run under such caps, so these use the optimised build in build/.
"""

import contextlib
import gzip
import os
import resource
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness
import pytest
from grpc_client import outcome, with_grpc
from harness import ROOT, call, lines, wait_for
from otlp_sender import JSON, chat
from otlp_wire import encode, export

MIB = 1 << 20


@pytest.fixture(autouse=True)
def optimised(monkeypatch):
    monkeypatch.setattr(harness, "BINARY", ROOT / "build/signalbus")


def capped(megabytes):
    def apply():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MIB, megabytes * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return apply


def run_capped(host, command, producer="true"):
    shell = f"({producer}) | {harness.BINARY} {command} -c {host.ini}"
    return subprocess.run(shell, shell=True, capture_output=True, text=True, preexec_fn=capped(384))


def repeated(text, count):
    return f"yes '{text}' | tr -d '\\n' | head -c {count * len(text)}"


def event_with(start, text, count, end):
    return f"""printf '{{"type":"T",{start}'; {repeated(text, count)}; echo '{end}}}'"""


@pytest.mark.parametrize(
    ("producer", "refusal"),
    [
        (event_with('"x":"', "aaaaaaaa", 64 * MIB, '"'), "limit of 8 MiB"),
        (event_with('"x":', "[[[[[[[[", 8 * MIB, ""), "limit of 8 MiB"),
        (event_with('"x":', "[", 4 * MIB, ""), "cut short"),
        (event_with('"x":[', "0,", 4 * MIB - 20, "0]"), None),
        (event_with('"labels":{', '"":0,', 8 * MIB // 5 - 20, '"":0}'), None),
        (event_with("", '"k":0,', 8 * MIB // 6 - 20, '"k":0'), None),
        (event_with('"x":"', "\\n", 4 * MIB - 20, '"'), None),
        (event_with('"ts":0.', "1", 8 * MIB - 40, ""), None),
        (f"head -c {256 * MIB} /dev/zero; echo", "limit of 8 MiB"),
    ],
    ids=["size", "brackets", "unclosed", "values", "labels", "keys", "escapes", "digits", "zeros"],
)
def test_events(host, producer, refusal):
    host.configure("[plugin jsonl]\nfile = /dev/null\nwhen = not extra.x.y\n[plugin cost-logger]")
    done = run_capped(host, "run", producer + """; echo '{"type":"ModelCallComplete"}'""")
    assert "calls=1 " in done.stdout and done.returncode == bool(refusal), done.stderr
    assert done.stderr.count("\n") == bool(refusal) and (refusal or "") in done.stderr


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (lambda: "[host]\nx = " + "x" * 100 * MIB, "limit of 8 KiB"),
        (lambda: "[host]\n" + "".join(f"k{n} = 1\n" for n in range(200_000)), "limit of 1000 keys"),
        (lambda: "[plugin jsonl]\nwhen = " + "!" * 8000, "limit of 64"),
    ],
    ids=["line", "keys", "filter"],
)
def test_configs(host, content, refusal):
    host.ini.write_text(content())
    done = run_capped(host, "check")
    assert done.returncode == 2 and refusal in done.stderr


def test_bodies(host):
    host.configure("[plugin cost-logger]").start(preexec_fn=capped(1024))
    tiny = b'{"type":"T"}'
    assert host.post(tiny * (64 * MIB // len(tiny)))["accepted"] == 64 * MIB // len(tiny)
    assert host.post(b"x\n" * 32 * MIB, 400)["refused"] == 32 * MIB
    host.post(gzip.compress(bytes(8 * MIB)) * 500, 413, {"Content-Encoding": "gzip"})
    dense = b'{"resourceSpans":[' + b"0," * 30 * MIB + b"0]}"
    assert host.request("POST", "/v1/traces", dense, {"Content-Type": "application/json"})[0] == 400
    assert host.post([call()])["accepted"] == 1


def limited(which, amount):
    return lambda: resource.setrlimit(which, (amount, amount))


def peak_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


@pytest.mark.parametrize("kind", ["events", "gzip", "otlp-json", "grpc"])
def test_many_large_requests_at_once(host, kind):
    with_grpc(host, sections="[plugin cost-logger]\nfile = /dev/null")
    host.start(preexec_fn=limited(resource.RLIMIT_AS, 1024 * MIB))
    event = lines([call(note="x" * 200)])
    body = event * (64 * MIB // len(event))
    spans = export([chat(n, {"note": "x" * 600}, cost=1) for n in range(1, 60_001)])
    if kind == "gzip":
        body = gzip.compress(body, 1)
    elif kind != "events":
        body = encode(spans, "traces") if kind == "grpc" else lines([spans])

    def send(_):
        if kind == "grpc":
            return {"OK": 200, "UNAVAILABLE": 503}[outcome(host.grpc_port, body)[0]]
        if kind == "otlp-json":
            return host.request("POST", "/v1/traces", body, JSON)[0]
        headers = {"Content-Encoding": "gzip"} if kind == "gzip" else {}
        return host.request("POST", "/v1/events", body, headers)[0]

    with ThreadPoolExecutor(8) as pool:
        statuses = set(pool.map(send, range(8)))
    assert statuses <= {200, 503} and send(0) == 200
    assert peak_megabytes(host.process.pid) < (560 if kind == "otlp-json" else 420)


def is_crowded(host, port):
    def count():
        return next(row["open"] for row in host.status()["inputs"] if row["name"] == port)

    return 500 < count() == count()


@pytest.mark.parametrize("port", ["http", "grpc", "socket"])
def test_idle_connections_leave_descriptors_for_the_rest(host, port, monkeypatch):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with_grpc(host).start(preexec_fn=limited(resource.RLIMIT_NOFILE, 1024))
    monkeypatch.chdir(host.folder)
    with contextlib.ExitStack() as clients:
        writer = clients.enter_context(socket.socket(socket.AF_UNIX))
        writer.connect("state/signalbus.sock")
        for _ in range(1200):
            family = socket.AF_UNIX if port == "socket" else socket.AF_INET
            number = host.port if port == "http" else host.grpc_port
            address = "state/signalbus.sock" if port == "socket" else ("127.0.0.1", number)
            clients.enter_context(socket.socket(family)).connect(address)
        # Until the daemon has taken them all, a request of ours could win a place and free it.
        wait_for(lambda: is_crowded(host, port))
        assert host.request("GET", "/healthz")[0] == 503
        assert "limit on open files" in host.post([call()], 503)["error"]
        assert outcome(host.grpc_port, b"")[0] == "UNAVAILABLE"

        os.kill(host.plugin("jsonl")["pid"], signal.SIGKILL)
        with_grpc(host, sections="[plugin jsonl]\nfile = events.jsonl\n[plugin cost-logger]")
        host.command("reload")
        writer.sendall(lines([call(note="x" * MIB)] * 20))
        wait_for(lambda: host.read("events.jsonl").count("ModelCallComplete") == 20)
    wait_for(lambda: host.request("POST", "/v1/events", lines([call()]))[0] == 200)
    assert "Too many open files" not in host.read("stderr")


@pytest.mark.parametrize("at_once", [1, 120])
def test_socket_writers_with_large_events(host, monkeypatch, at_once):
    """Each event is just past a power of two, and the start of another follows it."""
    host.configure("[plugin cost-logger]\nfile = /dev/null")
    host.start(preexec_fn=limited(resource.RLIMIT_AS, 1024 * MIB))
    monkeypatch.chdir(host.folder)
    text = lines([call(note="x" * 4 * MIB)]) + b'{"type":'
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(at_once) as pool:
        writers = [stack.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(120)]
        for writer in writers:
            writer.connect("state/signalbus.sock")
            writer.sendall(b"\n")
        list(pool.map(lambda writer: writer.sendall(text), writers))
        wait_for(lambda: host.status()["events"]["accepted"] == len(writers), 60)
    assert peak_megabytes(host.process.pid) < 420
