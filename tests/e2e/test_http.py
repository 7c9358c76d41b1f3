"""POST /v1/events, and the guards on the port."""

import gzip
import http.client
import json
import re
import signal
import socket
import ssl
import struct
import subprocess
import time
import zlib

import pytest
from harness import call, lines, make_certificate, wait_for

MIB = 1 << 20
ARCHIVE = "[plugin jsonl]\nfile = out"
POST = b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def daemon(host):
    return host.configure(ARCHIVE).start()


def connect(host):
    return socket.create_connection(("127.0.0.1", host.port), timeout=20)


def exchange(host, data):
    with connect(host) as client:
        client.sendall(data)
        return client.recv(4096).decode()


def test_the_reply_counts_and_explains(daemon):
    bad = {"type": "ModelCallComplete", "cost_usd": "SECRET"}
    reply = daemon.post([call(id="1"), bad, call(id="1")])
    assert (reply["accepted"], reply["duplicates"], reply["refused"]) == (1, 1, 1)
    assert (reply["errors"][0]["line"], reply["errors"][0]["field"]) == (2, "cost_usd")
    assert daemon.post([call(id="1")])["duplicates"] == 1
    all_bad = daemon.post([bad] * 500, status=400)
    assert (all_bad["refused"], len(all_bad["errors"])) == (500, 100)
    assert daemon.post("[]")["accepted"] == 0
    assert daemon.status()["events"] == {"accepted": 1, "duplicates": 2, "refused": 501}
    assert "SECRET" not in json.dumps(reply) + daemon.read("stderr")


def test_bodies_in_every_form(daemon):
    body = lines([call()] * 50)
    zipped = {"Content-Encoding": "gzip"}
    assert daemon.post(json.dumps([call()] * 50, indent=1))["accepted"] == 50
    assert (
        daemon.post(gzip.compress(body * 99) + gzip.compress(body), 200, zipped)["accepted"] == 5000
    )
    assert daemon.request("POST", "/v1/events", iter([body[:99], body[99:]]))[0] == 200
    curl = ["curl", "-sf", "--noproxy", "*", "-d", json.dumps(call())]
    subprocess.run([*curl, f"http://localhost:{daemon.port}/v1/events"], check=True)
    daemon.post(gzip.compress(body)[:-9], 400, zipped)
    daemon.post(body, 415, {"Content-Encoding": "br"})
    daemon.drain()
    assert len(daemon.read_json("out")) == 5101


def zstd(data, *options):
    return subprocess.check_output(["zstd", "-qc", *options], input=data)


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("deflate", zlib.compress),
        ("zlib", zlib.compress),
        ("zstd", zstd),
        ("ZSTD", lambda data: zstd(data, f"--stream-size={len(data)}") + zstd(b"\n")),
    ],
    ids=["deflate", "zlib", "zstd", "zstd-frames"],
)
def test_other_compressions(daemon, encoding, compress):
    headers = {"Content-Encoding": encoding}
    for count in (1, 50_000):
        assert daemon.post(compress(lines([call()] * count)), 200, headers)["accepted"] == count
    daemon.post(compress(lines([call()] * 9))[:20], 400, headers)
    daemon.post(compress(b" " * (64 * MIB + 1)), 413, headers)


def replies_to(host, *parts):
    with connect(host) as client:
        for part in parts:
            client.sendall(part)
            time.sleep(0.002)
        client.shutdown(socket.SHUT_WR)
        return client.makefile("rb").read().decode()


def post_of(body, *headers):
    return POST + b"".join(headers) + b"Content-Length: %d\r\n\r\n" % len(body) + body


def test_requests_in_a_row_are_answered_in_order_however_they_are_cut(daemon):
    sizes = (1, 3000, 2)
    requests = b"".join(post_of(lines([call()] * n)) for n in sizes)
    for parts in ([requests], [requests[n : n + 1] for n in range(200)] + [requests[200:]]):
        replies = replies_to(daemon, *parts, b"HEAD /healthz HTTP/1.1\r\n\r\n")
        assert tuple(map(int, re.findall(r'"accepted":(\d+)', replies))) == sizes
        assert replies.count("HTTP/1.1 200") == 4 and replies.endswith("\r\n\r\n")


def test_what_other_clients_ask_for(daemon):
    body = lines([call()])
    upgrade = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
    assert replies_to(daemon, post_of(body, upgrade) * 2).count('"accepted":1') == 2
    old = post_of(body).replace(b"HTTP/1.1", b"HTTP/1.0")
    assert "Connection: close" in replies_to(daemon, old)
    with connect(daemon) as client:
        client.sendall(post_of(body, b"Expect: 100-continue\r\n").removesuffix(body))
        assert client.recv(4096).startswith(b"HTTP/1.1 100 ")
        client.sendall(body)
        assert client.recv(4096).startswith(b"HTTP/1.1 200 ")
    assert " 400 " in exchange(daemon, b"nonsense\r\n\r\n")
    assert " 431 " in exchange(daemon, POST + b"X: " + b"x" * 100_000 + b"\r\n\r\n")


def test_a_trailer_is_no_header(daemon):
    chunked = POST + b"Transfer-Encoding: chunked\r\n\r\n2\r\n[]\r\n0\r\n"
    assert " 200 " in exchange(daemon, chunked + b"Content-Encoding: gzip\r\n\r\n")


def test_a_client_that_leaves_early_harms_nothing(daemon):
    for count in (1, 3000) * 10:
        with connect(daemon) as client:
            client.sendall(post_of(lines([call()] * count)))
    wait_for(lambda: daemon.status()["inputs"][0]["open"] == 0)
    assert daemon.post([call()])["accepted"] == 1


def test_paths_and_methods(daemon):
    assert daemon.request("GET", "/healthz") == (200, b"ok\n")
    assert daemon.request("GET", "/v1/events")[0] == 405
    assert [daemon.request(method, "/other")[0] for method in ("GET", "POST")] == [404, 404]
    daemon.post([call()])
    daemon.drain()
    metrics = daemon.request("GET", "/metrics")[1].decode()
    assert "signalbus_events_accepted_total 1\n" in metrics
    assert 'signalbus_plugin_handled_total{plugin="jsonl"} 1\n' in metrics


def test_the_body_limit_holds_however_it_is_passed(daemon):
    too_much = b" " * (64 * MIB + 1)
    assert " 413 " in exchange(daemon, POST + b"Content-Length: 99999999999\r\n\r\n")
    assert "64 MiB" in daemon.post(too_much, 413)["error"]
    assert daemon.request("POST", "/v1/events", iter([too_much]))[0] == 413
    daemon.post(gzip.compress(too_much, 1), 413, {"Content-Encoding": "gzip"})
    assert daemon.post(lines([call()]).ljust(64 * MIB))["accepted"] == 1


def test_conflicting_lengths_are_refused(daemon):
    for second in (b"Content-Length: 3", b"Transfer-Encoding: chunked"):
        assert " 400 " in exchange(daemon, POST + b"Content-Length: 2\r\n" + second + b"\r\n\r\n{}")


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://example.com"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "example.com"}],
)
def test_a_web_page_can_neither_post_nor_read(daemon, headers):
    daemon.post([call()], 403, headers)
    assert daemon.request("GET", "/metrics", headers=headers)[0] == 403
    assert daemon.status()["events"]["accepted"] == 0


def test_a_token_is_required_once_set_and_reloads(host):
    host.configure(ARCHIVE, "token = first").start()
    for given in ("", "Bearer ", "Bearer firs", "Bearer firstfirst", "first"):
        host.post([call()], 401, {"Authorization": given})
    host.post([call()], 200, {"Authorization": "bearer first", "Host": "agents.example"})
    assert [host.request("GET", path)[0] for path in ("/metrics", "/healthz")] == [401, 200]
    host.configure(ARCHIVE, "token = second").command("reload")
    host.post([call()], 401, {"Authorization": "Bearer first"})
    host.post([call()], 200, {"Authorization": "Bearer second"})


def test_tls(host):
    def post():
        context = ssl.create_default_context(cafile=host.folder / "cert.pem")
        client = http.client.HTTPSConnection("localhost", host.port, context=context)
        client.request("POST", "/v1/events", lines([call()]))
        return json.load(client.getresponse())["accepted"]

    make_certificate(host.folder)
    host.configure(ARCHIVE, "tls_cert = cert.pem\ntls_key = key.pem").start()
    assert post() == 1
    old_key = host.read("key.pem")
    make_certificate(host.folder)
    host.command("reload")
    assert post() == 1
    (host.folder / "key.pem").write_text(old_key)
    assert "tls_key" in host.command("reload", status=2).stderr
    assert post() == 1


@pytest.mark.parametrize("start", [POST + b"X-Slow: ", POST + b"Content-Length: 9999\r\n\r\n"])
def test_a_dripping_client_is_cut(host, start):
    host.configure(ARCHIVE, "request_timeout = 500ms").start()
    with connect(host) as client, pytest.raises(OSError):
        client.sendall(start)
        for _ in range(200):
            client.sendall(b" ")
            time.sleep(0.05)
    host.post([call()])


def test_too_many_connections_get_503(host):
    host.configure(ARCHIVE, "max_connections = 2").start()
    with connect(host), connect(host):
        assert "max_connections" in host.post([call()], 503)["error"]
    wait_for(lambda: host.request("GET", "/healthz")[0] == 200)


def test_buffered_bytes_are_capped_and_given_back(host):
    host.configure(ARCHIVE, "max_buffered = 1MiB").start()
    body = b" " * 600_000
    with connect(host) as hog:
        hog.sendall(POST + b"Content-Length: 900000\r\n\r\n" + body)
        time.sleep(0.5)
        host.post(body, 503)
    wait_for(lambda: host.request("POST", "/v1/events", body)[0] == 200)


def test_max_buffered_covers_decoded_events(host):
    host.configure(ARCHIVE, "max_buffered = 1MiB").start()
    tiny = b'{"type":"T"}\n'
    assert "its events take more than max_buffered" in host.post(tiny * 70_000, 413)["error"]
    assert host.post(tiny * 10_000)["accepted"] == 10_000
    assert host.status()["events"]["accepted"] == 10_000


def test_a_client_that_resets_before_it_is_told_to_continue_harms_nothing(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    for _ in range(5):
        with connect(daemon) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.sendall(post_of(lines([call()]), b"Expect: 100-continue\r\n"))
    daemon.process.send_signal(signal.SIGCONT)
    assert daemon.post([call()])["accepted"] == 1
    wait_for(lambda: daemon.status()["inputs"][0]["open"] == 0)
