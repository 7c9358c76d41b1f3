"""The Python client, against the daemon."""

import asyncio
import dataclasses
import datetime
import decimal
import enum
import http.server
import os
import socket
import subprocess
import sys
import textwrap
import threading
import uuid

import pytest
import signalbus
from harness import ROOT, call
from signalbus import Client, HostError, ModelCallComplete, Stats, ToolCallStarted, Usage

ARCHIVE = "[plugin jsonl]\nfile = events.jsonl\n"
BUDGET = "[plugin budget]\nlimit = 1\nby = labels.team\n"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    for name in ("URL", "TOKEN", "CA_FILE", "SERVICE", "LABELS"):
        monkeypatch.delenv(f"SIGNALBUS_{name}", raising=False)


def url(host):
    return f"http://127.0.0.1:{host.port}"


def connect(host, **settings):
    return Client(url(host), exit_timeout=0, **settings)


def archived(host, client=None):
    assert client is None or client.flush(60)
    host.drain()
    return host.read_json("events.jsonl")


def run_program(host, source, **environment):
    environment = {
        **os.environ,
        "PYTHONPATH": str(ROOT / "plugin-api/python/src"),
        "SIGNALBUS_URL": url(host),
        **environment,
    }
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture
def gateway(host):
    """Stands before the host. `gateway.judge(body)` may give a status to answer with instead."""

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.paths.append(self.path)
            status, reply = server.judge(body), b""
            if not status:
                status, reply = host.request("POST", "/v1/events", body)
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Relay) as server:
        server.port, server.paths, server.judge = server.server_port, [], lambda body: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_each_way_to_emit(host):
    @dataclasses.dataclass
    class Deployed:
        version: int
        type: str

    client = connect(host.configure(ARCHIVE).start(), service="shop", labels={"team": "a"})
    before = datetime.datetime.now(datetime.UTC)
    client.emit(ModelCallComplete(model="gpt-4o", usage=Usage(1000, 100), agent_class=Deployed))
    client.emit(call(id="own", service="till", labels={"team": "b"}, ts="2027-01-01T00:00:00Z"))
    client.emit("Ping", labels={"zone": "x"}, size=3)
    client.emit(Deployed(7, "canary"))
    priced, own, ping, deployed = archived(host, client)

    assert (priced["cost_usd"], priced["cost_source"]) == (0.0035, "computed")
    assert priced["agent_class"].endswith("Deployed") and priced["service"] == "shop"
    assert 0 <= (datetime.datetime.fromisoformat(priced["ts"]) - before).total_seconds() < 60
    assert (own["id"], own["service"], own["labels"]) == ("own", "till", {"team": "b"})
    assert own["ts"].startswith("2027-01-01T00:00:00")
    assert (ping["type"], ping["size"], ping["labels"]) == ("Ping", 3, {"team": "a", "zone": "x"})
    assert (deployed["type"], deployed["type_"], deployed["version"]) == ("Deployed", "canary", 7)
    assert len({priced["id"], ping["id"], deployed["id"]}) == 3
    assert client.stats == Stats(sent=4)


def test_every_class_matches_the_hosts_fields_and_defaults(host):
    client = connect(host.configure(ARCHIVE).start())
    classes = signalbus._events.BUILT_IN.values()
    for cls in classes:
        client.emit(cls())
        client.emit(cls.__name__)
    events = [{**event, "seq": 0, "id": 0, "ts": 0} for event in archived(host, client)]
    assert len(events) == 12 and events[::2] == events[1::2]


def test_values_that_json_cannot_hold(host):
    class Unprintable:
        def __repr__(self):
            raise RuntimeError

    cycle, deep, shared = [], [], []
    cycle.append(cycle)
    for _ in range(5000):
        deep = [deep]
    for _ in range(5):
        shared = [shared] * 3
    expected = [
        (float("nan"), None),
        (b"\xffa", "\\xffa"),
        ({3}, [3]),
        ({(1, 2): 3, None: 4}, {"[1, 2]": 3, "null": 4}),
        (decimal.Decimal("0.10"), "0.10"),
        (uuid.UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (datetime.date(2027, 1, 2), "2027-01-02"),
        (enum.Enum("Colour", "red").red, 1),
        (KeyError("k"), "KeyError: 'k'"),
        (range(2), "range(0, 2)"),
        (Unprintable(), "<Unprintable>"),
        (cycle, ["<cycle>"]),
        (shared, shared),
        (10**30, 10**30),
    ]
    too_much = [deep, 10**5000, "\ud800", "x" * 9_000_000, ["é" * 900] * 20_000]
    client = connect(host.configure(ARCHIVE).start())
    for value in [value for value, _ in expected] + too_much:
        client.emit(ToolCallStarted(tool_name="kept", input={"value": value, "other": 1}))
    events = archived(host, client)
    assert [event["input"]["value"] for event in events[: len(expected)]] == [
        value for _, value in expected
    ]
    assert [(event["tool_name"], event["input"]["other"]) for event in events] == [("kept", 1)] * (
        len(expected) + len(too_much)
    )


def test_emit_takes_a_copy_and_never_raises(host, caplog):
    client = connect(host.configure(ARCHIVE).start())
    arguments = {"page": 1}
    client.emit(ToolCallStarted(input=arguments))
    arguments["page"] = 2
    client.emit(None)
    assert client.flush(60)
    first, notice = archived(host, client)
    assert first["input"] == {"page": 1}
    assert (notice["type"], notice["count"]) == ("EventsDropped", 1)
    assert "cannot encode a NoneType" in caplog.text


def test_refusals_are_reported_and_not_retried(host, caplog):
    client = connect(host.configure(ARCHIVE).start())
    client.emit(call(cost_usd=-1))
    assert client.flush() and "cost_usd: a cost cannot be negative" in caplog.text
    client.emit(call(turns="many"))
    client.emit(call())
    assert len(archived(host, client)) == 1
    assert client.stats == Stats(sent=1, refused=2)


def test_events_wait_for_the_host_and_a_full_buffer_is_reported(host, caplog):
    client = connect(host.configure(ARCHIVE), buffer_bytes=10_000)
    for number in range(200):
        client.emit(call(turns=number))
    assert not client.flush(0.1)
    kept = client.stats.pending
    assert 0 < kept < 200 and client.stats.dropped == 200 - kept
    assert "the buffer is full" in caplog.text and "cannot reach" in caplog.text

    host.start()
    assert client.flush(60)
    *events, notice = archived(host, client)
    assert [event["turns"] for event in events] == list(range(kept))
    assert (notice["type"], notice["count"]) == ("EventsDropped", 200 - kept)


def test_a_lost_answer_does_not_double_an_event(host, gateway):
    def lose_the_first_answers(body):
        if len(gateway.paths) <= 3:
            host.post(body)
            return [503, 307, 200][len(gateway.paths) - 1]

    host.configure(ARCHIVE).start()
    gateway.judge = lose_the_first_answers
    client = connect(gateway)
    client.emit(call())
    assert len(archived(host, client)) == 1
    assert gateway.paths == ["/v1/events"] * 4


def test_a_batch_that_is_too_large_is_split(host, gateway):
    host.configure(ARCHIVE).start()
    gateway.judge = lambda body: 413 if len(body) > 3000 else None
    client = connect(gateway)
    for number in range(50):
        client.emit(call(turns=number, note="x" * 4000 * (number == 20)))
    assert [event["turns"] for event in archived(host, client)] == [*range(20), *range(21, 50)]
    assert client.stats == Stats(sent=49, refused=1)


def test_threads_share_a_client_through_a_restart(host):
    client = connect(host.configure(ARCHIVE).start())

    def emit_many(name):
        for number in range(2000):
            client.emit(call(agent_name=name, turns=number))

    threads = [threading.Thread(target=emit_many, args=[name]) for name in "abcd"]
    for thread in threads:
        thread.start()
    host.kill()
    host.start()
    for thread in threads:
        thread.join()
    events = archived(host, client)
    for name in "abcd":
        assert [e["turns"] for e in events if e["agent_name"] == name] == list(range(2000))


def test_exit_and_fork(host):
    host.configure(ARCHIVE).start()
    run_program(
        host,
        """
        import atexit, multiprocessing, os, sys
        atexit.register(lambda: client.emit("Late"))
        import signalbus
        client = signalbus.Client()
        client.emit("Before")
        if os.fork() == 0:
            client.emit("Forked")
            sys.exit()
        os.wait()
        child = multiprocessing.get_context("fork").Process(target=client.emit, args=["Child"])
        child.start()
        child.join()
        client.emit("After")
        """,
    )
    types = sorted(event["type"] for event in archived(host))
    assert types == ["After", "Before", "Child", "Forked", "Late", "Late"]
    assert host.status()["events"]["duplicates"] == 0


def test_a_host_that_never_answers_holds_up_neither_emit_nor_exit(host):
    with socket.create_server(("127.0.0.1", host.port)):
        source = """
            import signalbus
            client = signalbus.Client(exit_timeout=0.2)
            for _ in range(5000):
                client.emit("Ping")
            print(client.budget(if_unreachable="deny", timeout=0.2).allowed)
        """
        done = run_program(host, source)
    assert done.stdout == "False\n" and "5000 unsent at exit" in done.stderr


def test_tls_token_and_settings_from_the_environment(host):
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem "
        "-out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1",
        shell=True,
        cwd=host.folder,
        capture_output=True,
        check=True,
    )
    token = "a-token-that-is-long-enough"
    host.configure(ARCHIVE, f"token = {token}\ntls_cert = cert.pem\ntls_key = key.pem").start()
    source = "import signalbus; c = signalbus.Client(exit_timeout=0); c.emit('Ping'); c.budget("
    source += "if_unreachable='allow', timeout=30)"
    settings = {
        "SIGNALBUS_URL": f"https://127.0.0.1:{host.port}/",
        "SIGNALBUS_TOKEN": token + "\n",
        "SIGNALBUS_CA_FILE": str(host.folder / "cert.pem"),
        "SIGNALBUS_SERVICE": "shop",
        "SIGNALBUS_LABELS": "team=a, env=prod",
    }
    untrusted = run_program(host, source, **{**settings, "SIGNALBUS_CA_FILE": ""}).stderr
    assert "certificate verify failed" in untrusted
    wrong = run_program(host, source, **{**settings, "SIGNALBUS_TOKEN": "wrong"}).stderr
    assert "set SIGNALBUS_TOKEN" in wrong and "wrong" not in wrong

    assert run_program(host, source, **settings).stderr == ""
    [event] = archived(host)
    assert (event["service"], event["labels"]) == ("shop", {"team": "a", "env": "prod"})


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_loopback_ignores_a_proxy(host, gateway, monkeypatch, name):
    monkeypatch.setenv("http_proxy", url(gateway))
    monkeypatch.setenv("no_proxy", "")
    host.configure(ARCHIVE).start()
    client = Client(f"http://{name}:{host.port}", exit_timeout=0)
    client.emit(call())
    assert len(archived(host, client)) == 1 and gateway.paths == []


@pytest.mark.parametrize("bad", ["127.0.0.1:4318", "ftp://127.0.0.1", "http://a:b@127.0.0.1"])
def test_a_bad_url_is_refused_at_once(bad):
    with pytest.raises(ValueError, match="URL"):
        Client(bad)


def test_forwarding_twice_sends_once(host, capsys):
    bus = signalbus.SignalBus()

    @bus.on(ModelCallComplete)
    async def broken(event):
        raise ValueError("no")

    host.configure(ARCHIVE).start()
    first = signalbus.forward(bus, url(host))
    client = signalbus.forward(bus, url(host), service="shop")
    asyncio.run(bus.emit(ModelCallComplete(model="m")))
    assert first.flush() and [event["service"] for event in archived(host, client)] == ["shop"]
    assert "handler raised ValueError: no" in capsys.readouterr().err


def test_budget_counts_what_was_buffered(host):
    client = connect(host.configure(BUDGET).start(), labels={"team": "r&d é+"})
    client.emit(call(cost_usd=0.75))
    answer = client.budget(timeout=30)
    assert answer and answer.budgets[0]["spent_usd"] == 0.75
    client.emit(call(cost_usd=0.5))
    answer = asyncio.run(client.budget_async(if_unreachable="allow", timeout=30))
    assert not answer and answer.error is None and answer.budgets[0]["spent_usd"] == 1.25
    assert client.budget(labels={"team": "other"}, timeout=30)


def test_without_a_budget_all_is_allowed(host):
    answer = connect(host.configure(ARCHIVE).start()).budget(if_unreachable="deny", timeout=30)
    assert answer == signalbus.Budget(allowed=True)


def test_the_caller_says_what_an_unreachable_host_means(host):
    client = connect(host)
    client.emit(call())
    with pytest.raises(HostError, match="cannot reach"):
        client.budget()
    assert client.budget(if_unreachable="allow")
    denied = client.budget(if_unreachable="deny")
    assert not denied and "cannot reach" in denied.error
