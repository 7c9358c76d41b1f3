"""Clients of the Unix socket that stall, idle or crowd it."""

import contextlib
import json
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import call, lines, wait_for

COUNTER = "[plugin cost-logger]\nfile = /dev/null"


@pytest.fixture
def connect(host, monkeypatch):
    monkeypatch.chdir(host.folder)
    with contextlib.ExitStack() as stack:

        def open_one(data=b""):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect("state/signalbus.sock")
            client.settimeout(20)
            client.sendall(data)
            return client

        yield open_one


def replies(client):
    return [json.loads(line) for line in client.makefile()]


def accepted(host):
    return host.status()["events"]["accepted"]


def test_a_stalled_or_silent_client_times_out_and_a_quiet_one_stays(host, connect):
    host.configure(COUNTER, "request_timeout = 500ms").start()
    quiet = connect(lines([call()]))
    stalled = connect(lines([call()]) + b'{"type":')
    silent = connect()
    error, receipt = replies(stalled)
    assert "request_timeout" in error["error"] and receipt["accepted"] == 1
    assert "request_timeout" in replies(silent)[0]["error"]
    time.sleep(0.5)
    quiet.sendall(lines([call()]))
    quiet.shutdown(socket.SHUT_WR)
    assert replies(quiet)[0]["accepted"] == 2


def test_dripping_does_not_keep_an_event_open(host, connect):
    host.configure(COUNTER, "request_timeout = 500ms").start()
    client = connect(b'{"type":"')
    client.settimeout(0.05)
    for _ in range(200):
        client.sendall(b"x")
        with contextlib.suppress(TimeoutError):
            assert b"request_timeout" in client.recv(4096)
            return
    pytest.fail("it was never cut")


def test_commands_work_at_the_limit_and_a_quiet_client_gives_way(host, connect):
    host.configure(COUNTER, "max_connections = 1\nrequest_timeout = 2s").start()
    first = connect(lines([call()]))
    wait_for(lambda: accepted(host) == 1)
    assert "max_connections" in replies(connect(lines([call()])))[0]["error"]
    for _ in range(100):
        connect()
    assert accepted(host) == 1
    wait_for(lambda: host.command("emit", stdin=[call()], status=None).returncode == 0)
    assert "idle" in replies(first)[0]["error"] and accepted(host) == 2


def test_writers_that_fill_max_buffered_time_out(host, connect):
    host.configure(COUNTER, "max_buffered = 1MiB\nrequest_timeout = 3s").start()
    hogs = [connect(b'{"type":"T","x":"' + b"x" * 150_000) for _ in range(8)]
    wait_for(lambda: host.request("POST", "/v1/events", lines([call()]))[0] == 503)
    assert host.status()["pid"] == host.process.pid
    assert all("request_timeout" in replies(hog)[0]["error"] for hog in hogs)
    host.post([call()])


def test_status_works_beside_any_number_of_tails(host, connect):
    host.configure(COUNTER).start()
    firsts = [connect(b"!tail '' ''\n").recv(4096) for _ in range(40)]
    assert firsts[0] == b"ok\n" and b"too many commands" in firsts[-1]
    assert accepted(host) == 0
    assert host.stop() == 0


def test_writers_take_turns_when_their_events_fill_max_buffered(host, connect):
    host.configure(COUNTER, "max_buffered = 1MiB\nrequest_timeout = 5s").start()

    def write(client):
        client.sendall(lines([call(note="x" * 2_000_000)] * 2))
        client.shutdown(socket.SHUT_WR)
        return replies(client)[0]

    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(write, [connect() for _ in range(6)]))
    assert [receipt.get("accepted") for receipt in receipts] == [2] * 6


def test_events_keep_their_order_however_the_pieces_are_decoded(host, connect):
    host.configure("[plugin jsonl]\nfile = out").start()
    events = [call(id=f"{n}", note="x" * (60_000 if n % 2 else 1)) for n in range(1000)]
    client = connect()
    for event in events:
        client.sendall(lines([event]))
        time.sleep(0.00005)
    client.shutdown(socket.SHUT_WR)
    assert replies(client)[0]["accepted"] == len(events)
    host.drain()
    assert [int(event["id"]) for event in host.read_json("out")] == list(range(len(events)))


def test_a_quiet_client_gives_its_descriptor_to_another_port(host, connect):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    host.configure(COUNTER, "request_timeout = 1s").start(preexec_fn=few_files)
    for _ in range(20):
        connect(lines([call()]))
    wait_for(lambda: accepted(host) >= 16)
    wait_for(lambda: host.request("POST", "/v1/events", lines([call()]))[0] == 200, 5)
