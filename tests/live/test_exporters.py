"""Real OTLP exporters: Python's with no settings, those of JS, and the Collector's."""

import contextlib
import json
import resource
import shutil
import subprocess
import sys
import time
import urllib.request
from decimal import Decimal
from pathlib import Path

import pytest
from grpc_client import with_grpc
from harness import BINARY, BUILD, ROOT, free_port, is_listening, make_certificate, wait_for
from model_server import client_settings, model_server
from otlp_sender import PROTOBUF, chat, events_of, of_type, span_id
from otlp_wire import encode, export

TLS = "tls_cert = cert.pem\ntls_key = key.pem\n"
TOKEN = "token = s3cret\n"

PYTHON_PROGRAM = """
from openai import OpenAI

for question in ("Is it sunny?", "And tomorrow?"):
    messages = [{"role": "user", "content": question}]
    OpenAI().chat.completions.create(model="gpt-5-mini", messages=messages)
"""

JS_PROGRAM = """
const api = require("@opentelemetry/api");
const { NodeSDK } = require("@opentelemetry/sdk-node");

api.diag.setLogger(new api.DiagConsoleLogger(), api.DiagLogLevel.WARN);
const sdk = new NodeSDK();
sdk.start();
api.trace.getTracer("app").startSpan("chat", { attributes: {
    "gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-sonnet-4-5",
    "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 100 } }).end();
api.logs.getLogger("app").emit({ attributes: {
    "event.name": "claude_code.api_request", model: "claude-sonnet-4-5",
    input_tokens: 2000, output_tokens: 200 } });
api.metrics.getMeter("app").createCounter("questions").add(1);
sdk.shutdown().catch((error) => console.error(error.message));
"""


def calls(host):
    return of_type(events_of(host), "ModelCallComplete")


def costs(host):
    return sorted(event["cost_usd"] for event in calls(host))


def run_python_with_no_settings():
    """In a network namespace, and in the folder of a config. Prints what the vendor billed."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    serve = [BINARY, "serve", "-c", "signalbus.ini"]
    tools = Path(sys.executable).parent
    with subprocess.Popen(serve) as daemon, model_server() as server:
        try:
            wait_for(lambda: is_listening(4317))
            program = [tools / "opentelemetry-instrument", sys.executable, "-c", PYTHON_PROGRAM]
            subprocess.run(program, env=client_settings(server), check=True, timeout=120)
        finally:
            daemon.terminate()
    print(json.dumps([billed["cost_usd"] for billed in server.calls]))


def test_an_unchanged_python_program_has_its_costs_logged(host):
    unshare = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("may not make a network namespace")
    host.ini.write_text("[host]\nstate_dir = state\n[plugin cost-logger]\nfile = costs")
    script = "import test_exporters; test_exporters.run_python_with_no_settings()"
    done = subprocess.run(
        [*unshare, sys.executable, "-c", script],
        cwd=host.folder,
        env={**host.env, "PYTHONPATH": ":".join(sys.path), "SIGNALBUS_BUILD": BUILD},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Failed to export" not in done.stderr, done.stderr
    first, second = map(Decimal, json.loads(done.stdout))
    logged = host.read("costs")
    assert f"${first:.6f}" in logged and f"${second:.6f}" in logged and "calls=2 " in logged


def run_js(host, port, scheme="http", protocol="grpc", **settings):
    """Returns what the SDK complained of."""
    settings = {"PROTOCOL": protocol, "ENDPOINT": f"{scheme}://localhost:{port}", **settings}
    env = {f"OTEL_EXPORTER_OTLP_{name}": str(value) for name, value in settings.items()}
    env |= {f"OTEL_{signal}_EXPORTER": "otlp" for signal in ("TRACES", "LOGS", "METRICS")}
    env |= {"OTEL_NODE_RESOURCE_DETECTORS": "env", "NODE_PATH": ROOT / "build/live/node_modules"}
    command = [shutil.which("node"), "-e", JS_PROGRAM]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_js_sends_traces_logs_and_metrics(host, compression):
    with_grpc(host).start()
    assert run_js(host, host.grpc_port, COMPRESSION=compression) == ""
    assert costs(host) == [0.0045, 0.009]


def test_js_with_tls_and_the_token(host):
    make_certificate(host.folder)
    with_grpc(host, TLS + TOKEN).start()
    assert "certificate" in run_js(host, host.grpc_port, "https")
    wait_for(lambda: "TLS handshake" in host.read("stderr"))
    trust = {"CERTIFICATE": host.folder / "cert.pem"}
    assert "UNAUTHENTICATED" in run_js(host, host.grpc_port, "https", **trust)
    token = "authorization=Bearer%20s3cret"
    assert "Error" not in run_js(host, host.grpc_port, "https", HEADERS=token, **trust)
    assert costs(host) == [0.0045, 0.009]


def test_js_at_the_wrong_port(host):
    with_grpc(host).start()
    run_js(host, host.port)
    wait_for(lambda: f"send it to http://127.0.0.1:{host.grpc_port}" in host.read("stderr"))
    run_js(host, host.grpc_port, protocol="http/protobuf")
    wait_for(lambda: f"send it to http://127.0.0.1:{host.port}" in host.read("stderr"))


class Collector:
    """A Collector that passes on the spans that it is given."""

    def __init__(self, host, exporter, settings):
        self.host, self.port = host, free_port()
        retry = {"initial_interval": "100ms", "max_interval": "300ms"}
        config = {
            "receivers": {"otlp": {"protocols": {"http": {"endpoint": f"127.0.0.1:{self.port}"}}}},
            "exporters": {exporter: {"retry_on_failure": retry, **settings}},
            "service": {
                "telemetry": {"metrics": {"level": "none"}},
                "pipelines": {"traces": {"receivers": ["otlp"], "exporters": [exporter]}},
            },
        }
        path = host.folder / "collector.yaml"
        path.write_text(json.dumps(config))
        with open(host.folder / "collector.log", "w") as log:
            self.process = subprocess.Popen(["otelcol", "--config", path], stderr=log)

    def close(self):
        self.process.kill()
        self.process.wait()

    def send(self, spans):
        wait_for(lambda: is_listening(self.port))
        url = f"http://127.0.0.1:{self.port}/v1/traces"
        request = urllib.request.Request(url, encode(export(spans), "traces"), PROTOBUF)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def wait_for_log(self, text):
        wait_for(lambda: text in self.host.read("collector.log"))


@pytest.fixture(params=["otlp_grpc", "otlp_http"])
def collect(request, host):
    """Starts a Collector that exports to the daemon, by each protocol in turn."""
    if not shutil.which("otelcol"):
        pytest.skip("otelcol is not on PATH")
    with contextlib.ExitStack() as stack:

        def start(scheme="http", is_wrong_port=False, **settings):
            port = host.grpc_port if start.is_grpc != is_wrong_port else host.port
            tls = {"ca_file": str(host.folder / "cert.pem")}
            settings.setdefault("tls", tls if scheme == "https" else {"insecure": True})
            settings["endpoint"] = f"{scheme}://localhost:{port}"
            return stack.enter_context(contextlib.closing(Collector(host, request.param, settings)))

        start.is_grpc = request.param == "otlp_grpc"
        yield start


def chats(first, count):
    return [chat(number, cost=1) for number in range(first, first + count)]


def wait_for_calls(host, count):
    wait_for(lambda: len(calls(host)) >= count, 60)
    ids = [event["id"] for event in calls(host)]
    assert len(set(ids)) == len(ids) == count


@pytest.mark.parametrize("compression", ["none", "gzip", "zstd", "deflate", "zlib"])
def test_the_collectors_compressions(host, collect, compression):
    if collect.is_grpc and compression in ("deflate", "zlib"):
        pytest.skip("the Collector has it for HTTP only")
    with_grpc(host).start()
    collect(compression=compression).send(chats(1, 2000))
    wait_for_calls(host, 2000)


def test_snappy_is_refused_for_good_and_with_the_choices(host, collect):
    with_grpc(host).start()
    collector = collect(compression="snappy")
    collector.send(chats(1, 1))
    collector.wait_for_log("Permanent error")
    collector.wait_for_log("gzip, deflate, zstd")


def test_the_collector_with_tls_and_the_token(host, collect):
    make_certificate(host.folder)
    with_grpc(host, TLS + TOKEN).start()
    stranger = collect("https", tls={})
    stranger.send(chats(1, 1))
    wait_for(lambda: "TLS handshake" in host.read("stderr"))
    stranger.close()
    tokenless = collect("https")
    tokenless.send(chats(2, 1))
    tokenless.wait_for_log("Authorization: Bearer TOKEN")
    collect("https", headers={"authorization": "Bearer s3cret"}).send(chats(3, 2000))
    wait_for_calls(host, 2000)


def test_the_collector_hears_of_a_partial_success(host, collect):
    with_grpc(host).start()
    collector = collect()
    collector.send([chat(1, cost=1), chat(2, cost=1, spanId=span_id(0))])
    collector.wait_for_log('"dropped_spans": 1')
    wait_for_calls(host, 1)


def test_the_collector_rides_out_a_full_journal(host, collect):
    with_grpc(host).start()
    host.post([{"type": "Padding", "text": "x" * 100_000}])
    host.drain()
    _, most = resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (50_000, most))
    collector = collect()
    for first in range(1, 2001, 100):
        collector.send(chats(first, 100))
    collector.wait_for_log("Will retry")
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (most, most))
    wait_for_calls(host, 2000)


def test_the_collector_rides_out_restarts(host, collect):
    with_grpc(host).start()
    collector = collect()
    for round_, end in enumerate([host.stop, host.kill] * 3):
        for batch in range(10):
            collector.send(chats(1 + 1000 * round_ + 100 * batch, 100))
        end()
        host.start()
        time.sleep(0.1 * round_)
    wait_for_calls(host, 6000)


@pytest.mark.parametrize("has_tls", [False, True])
def test_the_collectors_mistakes_are_logged(host, collect, has_tls):
    make_certificate(host.folder)
    with_grpc(host, TLS if has_tls else "").start()
    right, wrong = ("https", "http") if has_tls else ("http", "https")
    port = host.grpc_port if collect.is_grpc else host.port
    collect(right, is_wrong_port=True).send(chats(1, 1))
    wait_for(lambda: f"send it to {right}://127.0.0.1:{port}" in host.read("stderr"))
    collect(wrong).send(chats(1, 1))
    wait_for(lambda: f"give it an {right}:// endpoint" in host.read("stderr"))
