"""OTLP over gRPC, from gRPC's own client and from the Python SDK's exporter."""

import resource
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_client import METHODS, channel, export_on, outcome, with_grpc
from harness import BINARY, call, is_listening, make_certificate, wait_for
from otlp_sender import agent, chat, events_of, log, of_type, span
from otlp_wire import decode, encode, export

MIB = 1 << 20
GOOD = encode(export([chat(1, cost=1)]), "traces")
TLS = "tls_cert = cert.pem\ntls_key = key.pem"

SDK_PROGRAM = """
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
provider.get_tracer("app").start_span("chat", attributes={
    "gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-sonnet-4-5",
    "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100}).end()
provider.shutdown()
"""


@pytest.fixture
def daemon(host):
    return with_grpc(host).start()


def costs(host):
    return [event["cost_usd"] for event in of_type(events_of(host), "ModelCallComplete")]


def padded(size, number=1):
    return export([chat(number, {"padding": "x" * size}, cost=1)])


def test_traces_logs_and_metrics(daemon):
    request = {"model": "claude-sonnet-4-5", "input_tokens": 1000, "output_tokens": 0}
    logs = export([log("claude_code.api_request", request)], signal="logs")
    with channel(daemon.grpc_port) as opened:
        assert export_on(opened, export([chat(2, cost=2, parent=1), agent(1, "a")])) == b""
        assert export_on(opened, logs) == b""
        assert export_on(opened, GOOD, "metrics") == b""
        assert [export_on(opened, b"", signal) for signal in METHODS] == [b""] * 3
    assert costs(daemon) == [2, 0.003]
    inputs = {row["name"]: row for row in daemon.status()["inputs"]}
    assert inputs["grpc"]["accepted"] > 0 and inputs["http"]["accepted"] == 0


@pytest.mark.parametrize("compression", list(grpc.Compression))
def test_compression_and_large_messages(daemon, compression):
    for number, size in enumerate((10, 100_000, 20 * MIB), 1):
        assert outcome(daemon.grpc_port, padded(size, number), compression=compression)[0] == "OK"
    assert costs(daemon) == [1, 1, 1]
    code, message = outcome(daemon.grpc_port, padded(64 * MIB), compression=compression)
    assert code == "RESOURCE_EXHAUSTED" and "64 MiB" in message


def test_partial_success_and_errors_that_are_final(daemon):
    port = daemon.grpc_port
    code, reply = outcome(port, export([chat(1, cost=1), chat(0)]))
    assert code == "OK" and decode(reply, "response")["partialSuccess"]["rejected"] == 1
    code, message = outcome(port, GOOD[:-1])
    assert code == "INVALID_ARGUMENT" and "protobuf" in message
    for method in ("/grpc.health.v1.Health/Check", "/v1/traces", "/healthz", "/metrics"):
        assert outcome(port, GOOD, method)[0] == "UNIMPLEMENTED"
    with channel(port) as opened, pytest.raises(grpc.RpcError, match="one whole"):
        opened.stream_unary(METHODS["traces"])(iter([GOOD, GOOD]), timeout=30)
    assert costs(daemon) == [1]


def test_a_journal_that_cannot_take_it_is_unavailable_and_the_retry_counts_once(daemon):
    request = export([chat(1, cost=1, trace=trace) for trace in range(1, 2001)])
    _, most = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (50_000, most))
    code, message = outcome(daemon.grpc_port, request)
    assert code == "UNAVAILABLE" and "File too large" in message
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert [outcome(daemon.grpc_port, request)[0] for _ in range(2)] == ["OK", "OK"]
    assert len(costs(daemon)) == 2000


def test_the_token(host):
    with_grpc(host, "token = secret").start()
    for metadata in ([], [("authorization", "Bearer wrong")]):
        assert outcome(host.grpc_port, GOOD, metadata=metadata)[0] == "UNAUTHENTICATED"
    assert outcome(host.grpc_port, GOOD, metadata=[("authorization", "Bearer secret")])[0] == "OK"
    assert costs(host) == [1]


def test_tls_and_a_renewed_certificate(host):
    first = make_certificate(host.folder)
    with_grpc(host, TLS).start()
    with channel(host.grpc_port, first) as opened:
        export_on(opened, padded(3 * MIB))
        second = make_certificate(host.folder)
        host.command("reload")
        export_on(opened, padded(10, 2))
    assert outcome(host.grpc_port, padded(10, 3), certificate=second)[0] == "OK"
    assert outcome(host.grpc_port, GOOD, certificate=first)[0] == "UNAVAILABLE"
    assert costs(host) == [1, 1, 1]


def test_many_calls_on_one_connection_some_of_them_cancelled(daemon):
    with channel(daemon.grpc_port) as opened, ThreadPoolExecutor(150) as pool:
        method = opened.unary_unary(METHODS["traces"])

        def send(number):
            method.future(encode(export([span(1, {"x": "x" * 60_000})]), "traces")).cancel()
            while True:
                try:
                    return export_on(opened, padded(number * 200, number))
                except grpc.RpcError as error:
                    assert error.code() == grpc.StatusCode.UNAVAILABLE

        list(pool.map(send, range(1, 401)))
    assert len(costs(daemon)) == 400


def test_a_channel_outlives_idleness_and_a_restart(host):
    with_grpc(host, "request_timeout = 300ms").start()
    with channel(host.grpc_port) as opened:
        export_on(opened, padded(1, 1))
        wait_for(lambda: host.status()["inputs"][1]["open"] == 0)
        export_on(opened, padded(1, 2))
        assert host.stop() == 0
        host.start()
        export_on(opened, padded(1, 3), wait_for_ready=True)
    assert costs(host) == [1, 1, 1]


def test_a_call_that_never_ends_is_cut(host):
    with_grpc(host, "request_timeout = 300ms").start()

    def stalling():
        yield GOOD
        time.sleep(3)

    with channel(host.grpc_port) as opened, pytest.raises(grpc.RpcError, match="request_timeout"):
        opened.stream_unary(METHODS["traces"])(stalling(), timeout=30)
    assert costs(host) == []


def test_too_many_connections_are_unavailable(host):
    with_grpc(host, "max_connections = 1").start()
    with socket.create_connection(("127.0.0.1", host.grpc_port)):
        assert outcome(host.grpc_port, GOOD) == ("UNAVAILABLE", "max_connections is reached")
    wait_for(lambda: outcome(host.grpc_port, GOOD)[0] == "OK")


@pytest.mark.parametrize("has_tls", [False, True])
def test_the_wrong_protocol_is_logged_with_the_right_port(host, has_tls):
    certificate = make_certificate(host.folder) if has_tls else None
    with_grpc(host, TLS if has_tls else "").start()
    scheme = "https" if has_tls else "http"
    assert outcome(host.port, GOOD, certificate=certificate)[0] == "UNAVAILABLE"
    wait_for(lambda: f"send it to {scheme}://127.0.0.1:{host.grpc_port}" in host.read("stderr"))
    assert "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf" in host.read("stderr")

    for version in ("--http1.1", "--http2-prior-knowledge"):
        before = host.read("stderr").count(f"send it to {scheme}://127.0.0.1:{host.port}")
        url = f"{scheme}://127.0.0.1:{host.grpc_port}/v1/traces"
        curl = ["curl", "-skf", "--noproxy", "*", version, "-d", "{}", url]
        assert subprocess.run(curl).returncode == 22
        wait_for(lambda n=before: host.read("stderr").count(f"127.0.0.1:{host.port}, or") > n)


def test_tls_to_a_plain_port_and_the_reverse_are_logged(host):
    certificate = make_certificate(host.folder)
    with_grpc(host).start()
    assert outcome(host.grpc_port, GOOD, certificate=certificate)[0] == "UNAVAILABLE"
    wait_for(lambda: "give it an http:// endpoint" in host.read("stderr"))
    host.stop()
    with_grpc(host, TLS).start()
    assert outcome(host.grpc_port, GOOD)[0] == "UNAVAILABLE"
    wait_for(lambda: "give it an https:// endpoint" in host.read("stderr"))


def test_the_address(host):
    assert host.start().status()["grpc"] is None
    assert "grpc takes a restart" in with_grpc(host).command("reload", status=2).stderr
    host.stop()
    for address, cause in (
        ("0.0.0.0:4317", "needs a token"),
        ("yes", "expected an address"),
        (host.port, "port of its own"),
    ):
        assert cause in host.configure("", f"grpc = {address}").command("check", status=2).stderr
    with socket.create_server(("127.0.0.1", host.grpc_port)):
        done = with_grpc(host).command("serve", status=None)
    assert done.returncode != 0 and "which is grpc in [host]" in done.stderr
    host.configure("", "grpc = off").start().post([call()])


@pytest.mark.parametrize("is_taken", [False, True])
def test_the_default_port_serves_an_sdk_with_no_settings(host, is_taken):
    """The standard ports are those of a network namespace of the test's own."""
    unshare = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("may not make a network namespace")
    host.ini.write_text("[host]\nstate_dir = state\n[plugin cost-logger]\nfile = costs")
    script = f"""
import fcntl, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # Brings it up.
other = socket.create_server(("127.0.0.1", 4317)) if {is_taken} else None
with subprocess.Popen([{str(BINARY)!r}, "serve", "-c", "signalbus.ini"], stderr=-1) as daemon:
    for line in daemon.stderr:
        print(line.decode(), end="")
        if b": ready" in line:
            break
    if not other:
        subprocess.run([sys.executable, "-c", {SDK_PROGRAM!r}], env={{}}, timeout=60)
    daemon.terminate()
    daemon.stderr.read()
sys.exit(daemon.returncode)
"""
    command = [*unshare, sys.executable, "-c", script]
    said = subprocess.check_output(command, cwd=host.folder, env=host.env, text=True, timeout=120)
    if is_taken:
        assert "127.0.0.1:4317" in said and "going on without gRPC" in said and "gRPC off" in said
    else:
        assert "gRPC http://127.0.0.1:4317" in said and "$0.004500" in host.read("costs")


def test_a_client_that_distrusts_the_certificate_is_logged_but_not_a_probe(host):
    make_certificate(host.folder)
    with_grpc(host, TLS).start()
    assert is_listening(host.grpc_port) and host.status()
    assert "handshake" not in host.read("stderr")
    (host.folder / "other").mkdir()
    other = make_certificate(host.folder / "other")
    assert outcome(host.grpc_port, GOOD, certificate=other)[0] == "UNAVAILABLE"
    wait_for(lambda: "check that the client trusts tls_cert" in host.read("stderr"))
