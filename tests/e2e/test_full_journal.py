"""A journal that takes nothing pushes back on every input, and loses nothing."""

import contextlib
import json
import resource
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from grpc_client import outcome, with_grpc
from harness import BINARY, call, lines, wait_for
from otlp_sender import chat
from otlp_wire import export

COUNTER = "[plugin cost-logger]\nfile = /dev/null"


def numbered(name, count):
    return lines(call(id=f"{name}{n}", padding="x" * 200) for n in range(count))


@contextlib.contextmanager
def journal_full(host):
    host.post(numbered("first", 100))
    _, most = resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (20_000, most))
    yield
    if host.process:
        resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (most, most))


def input_named(host, name):
    return next(row for row in host.status()["inputs"] if row["name"] == name)


def emit(host, path):
    return subprocess.Popen([BINARY, "emit", "-c", host.ini, path], stdout=subprocess.PIPE)


def test_streams_wait_and_requests_are_told_to_come_again(host):
    with_grpc(host, "follow = in.jsonl", COUNTER).start()
    (host.folder / "piped").write_bytes(numbered("socket", 80_000))
    with journal_full(host):
        (host.folder / "in.jsonl").write_bytes(numbered("file", 80_000))
        emitter = emit(host, host.folder / "piped")
        wait_for(lambda: all(input_named(host, name)["waiting"] for name in ("socket", "files")))
        host.post([call(id="http")], 503)
        assert outcome(host.grpc_port, export([chat(1, cost=1)]))[0] == "UNAVAILABLE"
        assert host.request("GET", "/healthz")[0] == 503
        assert emitter.poll() is None and host.status()["events"]["accepted"] == 100
    assert json.loads(emitter.communicate()[0])["accepted"] == 80_000
    wait_for(lambda: input_named(host, "files")["accepted"] == 80_000)
    assert host.post([call(id="http")])["accepted"] == 1
    assert host.status()["events"] == {"accepted": 160_101, "duplicates": 0, "refused": 0}


def test_a_request_rides_out_a_short_stall(host):
    host.configure(COUNTER).start()
    with ThreadPoolExecutor() as pool:
        with journal_full(host):
            reply = pool.submit(host.post, [call()])
            wait_for(lambda: host.request("GET", "/healthz")[0] == 503)
        assert reply.result()["accepted"] == 1


def test_a_stop_tells_a_waiting_writer_and_a_followed_file_goes_on_later(host, monkeypatch):
    host.configure(COUNTER, "follow = in.jsonl").start()
    monkeypatch.chdir(host.folder)
    with journal_full(host), socket.socket(socket.AF_UNIX) as client:
        (host.folder / "in.jsonl").write_bytes(numbered("file", 1000))
        client.connect("state/signalbus.sock")
        client.sendall(numbered("socket", 10))
        wait_for(lambda: all(input_named(host, name)["waiting"] for name in ("socket", "files")))
        assert host.stop() == 0
        error, receipt = map(json.loads, client.makefile().readlines())
    assert "stopping" in error["error"] and receipt["accepted"] == 0
    host.start()
    wait_for(lambda: host.status()["events"]["accepted"] == 1000)


def test_a_stop_leaves_no_gap_in_what_a_waiting_writer_sent(host, monkeypatch):
    host.configure(COUNTER).start()
    monkeypatch.chdir(host.folder)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("state/signalbus.sock")
        client.sendall(lines([call(padding="x" * 400_000)]))
        wait_for(lambda: host.request("GET", "/healthz")[0] == 503)
        waiting = input_named(host, "socket")["waiting"]
        client.sendall(lines([call(id="would fit")]))
        wait_for(lambda: input_named(host, "socket")["waiting"] > waiting)
        assert host.stop() == 0
        assert json.loads(client.makefile().readlines()[-1])["accepted"] == 0
