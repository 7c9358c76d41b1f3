"""nats-out and nats-in, on one real server."""

import json
import resource
import signal
import subprocess
import time

import pytest
from harness import call, generated, lines, wait_for
from nats_broker import Node

ARCHIVE = "[plugin jsonl]\nfile = out\nwhen = extra.via_signalbus == true\n"
CALLS = {"on": "ModelCallComplete"}


@pytest.fixture
def node(tmp_path):
    """A server that is not started yet."""
    with Node(tmp_path / "node") as made:
        yield made


@pytest.fixture
def edge(make_host):
    return make_host("edge")


@pytest.fixture
def central(make_host):
    return make_host("central")


def receive(central, node, **options):
    return central.configure(node.section("nats-in", **options) + ARCHIVE).start()


def arrived(central, count, node=None):
    """The archive once it has `count` events and, given its node, the stream is empty."""
    wait_for(lambda: central.read("out").count("\n") >= count, 40)
    if node:
        wait_for(lambda: node.messages() == 0)
        central.drain("jsonl")
    return central.read_json("out", parse_float=str)


def ids(events):
    return [event["id"] for event in events]


def numbered(count, start=0, **fields):
    return [call(id=str(n), **fields) for n in range(start, start + count)]


def complaint(host, name, words):
    wait_for(lambda: words in (host.plugin(name)["last_error"] or ""))


def test_events_arrive_unchanged_and_each_run_in_order(node, edge, central):
    usage = {"input_tokens": 1000, "output_tokens": 10}
    others = [
        call(agent_id="x", cost_usd=0, model="claude-opus-4-6", usage=usage),
        call(agent_id="x", cost_usd=0),
        call(agent_id="x", cost_usd=0.25, cost_source="guessed"),
        call(agent_id="x", id="", labels={"team": "a b.>*\n"}),
        {"type": "Custom", "agent_id": "x", "id": "mine", "nested": {"a": [1, None]}},
    ]
    edge.configure(node.start().section("nats-out") + "[plugin jsonl]\nfile = out").start()
    edge.post(generated(5000) + lines(others))
    edge.drain()
    assert node.messages() < 500

    def by_run(events):
        dropped = ("seq", "id", "via_signalbus")
        kept = [{key: event[key] for key in event if key not in dropped} for event in events]
        return sorted(kept, key=lambda event: event["agent_id"])

    got = arrived(receive(central, node), 5005, node)
    assert by_run(got) == by_run(edge.read_json("out", parse_float=str))
    sources = [event.get("cost_source") for event in got if event["agent_id"] == "x"]
    assert sources == ["computed", "unpriced", "guessed", "reported", None]
    assert len(set(ids(got))) == 5005 and "mine" in ids(got)
    config = node.stream()["config"]
    assert (config["discard"], config["retention"]) == ("new", "workqueue")


def test_the_partition_of_a_value_is_fixed(node, edge):
    # The first three are the published test values of 32-bit FNV-1a.
    hashes = {None: 0x811C9DC5, "a": 0xE40C292C, "foobar": 0xBF9CF968, 7: 0x320CA3F6}
    section = node.start().section("nats-out", partitions=251, partition_by="extra.team")
    edge.configure(section).run([call(team=team) for team in hashes])
    state = node.request("$JS.API.STREAM.INFO.signalbus", b'{"subjects_filter": ">"}')["state"]
    assert set(state["subjects"]) == {f"signalbus.v1.251.{n % 251}" for n in hashes.values()}


def test_on_and_when(node, edge, central):
    edge.configure(node.start().section("nats-out", on="Ping", when="n > 1"))
    edge.run([call(n=2), {"type": "Ping", "n": 1}, {"type": "Ping", "n": 2}])
    assert [(e["type"], e["n"]) for e in arrived(receive(central, node), 1, node)] == [("Ping", 2)]


def test_an_outage_is_ridden_out_and_announced_each_time(node, edge, central):
    edge.configure(node.section("nats-out", **CALLS)).start()
    health = "[plugin health]\nuse = jsonl\nfile = health\non = PluginFailed, PluginRecovered\n"
    central.configure(node.section("nats-in") + ARCHIVE + health).start()
    for outage in (1, 2):
        edge.post(numbered(100, 100 * outage))
        wait_for(lambda: edge.plugin("nats-out")["state"] == "retrying")
        complaint(edge, "nats-out", "cannot connect to " + node.url)
        wait_for(lambda n=outage: central.read("health").count("PluginFailed") == n)
        node.start()
        wait_for(lambda n=outage: central.read("health").count("PluginRecovered") == n)
        assert ids(arrived(central, 100 * outage, node)) == ids(numbered(100 * outage, 100))
        node.kill()


def test_a_frozen_broker_is_no_hang(node, edge, central):
    edge.configure(node.start().section("nats-out", timeout="1s", **CALLS)).start()
    edge.post(numbered(1))
    edge.drain()
    node.process.send_signal(signal.SIGSTOP)
    edge.post(numbered(200, 1, padding="x" * 50_000))
    complaint(edge, "nats-out", "cannot connect")
    node.process.send_signal(signal.SIGCONT)
    edge.drain()
    assert edge.plugin("nats-out")["restarts"] == 0
    assert ids(arrived(receive(central, node), 201, node)) == ids(numbered(201))


def test_an_event_that_cannot_fit_is_set_aside_alone(node, edge, central):
    node.settings = "max_payload: 20000"
    edge.configure(node.start().section("nats-out", **CALLS)).start()
    edge.post([*numbered(300), call(id="big", padding="x" * 3_000_000), *numbered(300, 300)])
    edge.drain()
    assert edge.plugin("nats-out")["set_aside"] == 1
    assert "the broker takes 20000" in edge.read("stderr")
    assert ids(arrived(receive(central, node), 600, node)) == ids(numbered(600))

    node.kill()
    node.settings = "max_payload: 4MB"
    node.start()
    edge.command("replay", "nats-out")
    assert ids(arrived(central, 601, node))[600:] == ["big"]


def test_a_full_stream_makes_senders_wait(node, edge, central):
    edge.configure(node.start().section("nats-out", max_size="1MiB", **CALLS)).start()
    edge.post(numbered(300, padding="x" * 10_000))
    complaint(edge, "nats-out", "maximum bytes exceeded")
    assert ids(arrived(receive(central, node), 300, node)) == ids(numbered(300))


def test_other_partitions_are_caught_on_both_sides(node, edge, central):
    node.start().add_stream(subjects=["signalbus.v1.4.*"], discard="new", retention="workqueue")
    edge.configure(node.section("nats-out", **CALLS)).start().post(numbered(50))
    receive(central, node)
    for host, name in (edge, "nats-out"), (central, "nats-in"):
        complaint(host, name, "subjects signalbus.v1.4.*, expected only signalbus.v1.8.*")
        host.ini.write_text(host.ini.read_text().replace("servers", "partitions = 4\nservers"))
        host.command("reload")
    assert ids(arrived(central, 50, node)) == ids(numbered(50))


@pytest.mark.parametrize(("consume", "is_split"), [("0-6", True), ("0-7", False)])
def test_edges_that_partition_differently_are_reported(node, edge, central, consume, is_split):
    node.start()
    for start, field in enumerate(["agent_id", "service"]):
        edge.configure(node.section("nats-out", partition_by=field, **CALLS))
        edge.run(numbered(1, start))
    assert ids(arrived(receive(central, node, consume=consume), 2, node)) == ["0", "1"]
    if is_split:
        complaint(central, "nats-in", "partition_by = agent_id and with partition_by = service")
    else:
        assert "partition_by" not in central.read("stderr")


def test_a_stream_that_drops_events_is_refused(node, edge):
    node.start().add_stream(subjects=["signalbus.v1.8.*"], discard="old")
    edge.configure(node.section("nats-out", timeout="300ms"))
    assert "would drop unread events" in edge.run([call()], status=1).stderr


def test_two_hosts_on_one_partition_are_told(node, central, make_host):
    receive(central, node.start())
    wait_for(lambda: node.request("$JS.API.CONSUMER.INFO.signalbus.partition-7").get("num_waiting"))
    complaint(receive(make_host("second"), node, consume=7), "nats-in", "another host reads it")


def test_history_is_sent_again_after_the_broker_loses_it(node, edge, central):
    first = node.start().section("nats-out", **CALLS)
    edge.configure(first).start().post([call()] * 20)
    arrived(receive(central, node), 20, node)
    central.stop()
    edge.post([call()] * 30)
    edge.drain()
    node.lose_data()

    edge.configure(first + node.section("nats-out", "resend", **CALLS)).command("reload")
    edge.command("replay", "resend", "--history", "--since", "10m")
    wait_for(lambda: edge.plugin("resend")["handled"] == 50)
    assert len(arrived(central.start(), 50, node)) == 50


def test_run_sends_a_file_once_for_each_machine(node, edge, central):
    (edge.folder / "calls").write_bytes(lines([call()] * 3))
    node.start()
    for origin in "one", "one", "two":
        edge.configure(node.section("nats-out", origin=origin)).command("run", "calls")
    assert "reads nothing" in central.configure(node.section("nats-in")).run([call()]).stderr
    assert node.stream()["state"]["consumer_count"] == 0
    got = arrived(receive(central, node), 6, node)
    assert [name.split(":")[0] for name in ids(got)] == ["one"] * 3 + ["two"] * 3


def test_a_bad_line_is_reported_and_blocks_nothing(node, central):
    receive(central, node.start())
    wait_for(lambda: node.messages() == 0)
    bad = b'private\n{"type":"X"\n{}\n\xff}\n\n' + lines([call(cost_usd="private")])
    node.request("signalbus.v1.8.3", lines(numbered(1)) + bad + json.dumps(call(id="1")).encode())
    node.request("signalbus.v1.8.3", b"")
    assert ids(arrived(central, 2, node)) == ["0", "1"]
    complaint(central, "nats-in", "field cost_usd")
    assert "dropped 5 lines" in central.read("stderr")
    assert "private" not in central.read("stderr")


def test_unacknowledged_messages_stay_ahead_of_newer_ones(node, central):
    receive(central, node.start(), partitions=1)
    wait_for(lambda: node.request("$JS.API.CONSUMER.INFO.signalbus.partition-0").get("num_waiting"))
    central.process.send_signal(signal.SIGSTOP)
    for event in numbered(10):
        node.request("signalbus.v1.1.0", lines([event]))
    central.kill()
    for event in numbered(10, 10):
        node.request("signalbus.v1.1.0", lines([event]))
    assert node.messages() == 20
    assert ids(arrived(central.start(), 20, node)) == ids(numbered(20))


def test_only_what_the_journal_took_is_acknowledged(node, edge, central):
    pid = receive(central, node.start(), partitions=1).process.pid
    _, most = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (500_000, most))
    edge.configure(node.section("nats-out", partitions=1)).run(numbered(1, padding="x" * 900_000))
    complaint(central, "nats-in", "the journal cannot take")
    assert node.messages() == 1
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (most, most))
    assert ids(arrived(central, 1, node)) == ["0"]


def test_both_can_be_threads_of_one_host(node, host):
    sections = node.start().section("nats-in", isolation="thread")
    sections += node.section("nats-out", isolation="thread", when="extra.via_signalbus == null")
    host.configure(sections + ARCHIVE).start().post([call()] * 10)
    assert len(arrived(host, 10, node)) == 10
    assert host.stop() == 0


def test_max_rate_leaves_the_backlog_in_the_stream(node, edge, central):
    edge.configure(node.start().section("nats-out")).run(numbered(20_000))
    stored = node.messages()
    began = time.monotonic()
    arrived(receive(central, node, max_rate=10), 10)
    accepted = central.status()["events"]["accepted"]
    assert accepted <= 10 * (time.monotonic() - began) + 2
    assert node.messages() > stored / 2


def test_a_slow_central_host_leaves_its_backlog_in_the_stream(node, edge, central, plugins):
    events = numbered(12_000, service="x" * 2000)
    edge.configure(node.start().section("nats-out")).run(events)
    stored = node.messages()
    slow = f"[plugin slow]\nuse = {plugins['probe']}\nfile = slow\non = ModelCallComplete\n"
    central.configure(node.section("nats-in") + slow + "delay = 20ms", "journal_cap = 8MiB").start()
    wait_for(lambda: len(central.probed("slow")) > 100)
    assert central.status()["events"]["accepted"] < len(events) / 4
    assert node.messages() > stored * 0.7
    assert central.plugin("nats-in")["last_error"] is None

    central.configure(node.section("nats-in") + slow, "journal_cap = 8MiB").command("reload")
    wait_for(lambda: node.messages() == 0, 60)
    central.drain()
    assert sorted(central.probed("slow"), key=int) == ids(events)
    assert central.plugin("slow")["set_aside"] == 0


def test_a_host_with_both_plugins_does_not_loop(node, host):
    both = node.start().section("nats-in") + node.section("nats-out", **CALLS)
    host.configure(both + ARCHIVE, "dedup_window = 0").start().post([call()])
    complaint(host, "nats-out", "would go round in a loop")
    assert len(arrived(host, 1, node)) == 1


def test_a_relay_between_two_streams(node, edge, central, make_host):
    relay = node.start().section("nats-in", stream="region") + node.section("nats-out", **CALLS)
    make_host("relay").configure(relay).start()
    edge.configure(node.section("nats-out", stream="region")).run(numbered(10))
    assert ids(arrived(receive(central, node), 10)) == ids(numbered(10))


@pytest.mark.parametrize("secret, login", [("token", {}), ("password", {"user": "edge"})])
def test_logins(node, edge, secret, login):
    keys = "".join(f"{key}: {value}, " for key, value in login.items())
    node.settings = f"authorization {{ {keys}{secret}: s3cret-right }}"
    node.start()
    edge.configure(node.section("nats-out", **login, **{secret: "s3cret-wrong"})).start()
    edge.post([call()])
    complaint(edge, "nats-out", "Authorization Violation")
    assert "s3cret" not in edge.read("stderr") + str(edge.status())
    edge.configure(node.section("nats-out", **login, **{secret: "s3cret-right"})).command("reload")
    edge.drain()


def test_a_missing_permission_is_named(node, edge):
    user = '{ user: edge, password: p, permissions: { publish: "$JS.API.>" } }'
    node.settings = f"authorization {{ users: [{user}] }}"
    edge.configure(node.start().section("nats-out", user="edge", password="p", timeout="1s"))
    assert "Permissions Violation for Publish" in edge.run([call()], status=1).stderr


def test_tls_checks_the_server_and_shows_a_certificate(node, edge):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=node.folder, check=True, capture_output=True)
    cert, key = node.folder / "cert.pem", node.folder / "key.pem"
    good = {"tls_ca": cert, "tls_cert": cert, "tls_key": key}

    def refusal(**options):
        edge.configure(node.section("nats-out", timeout="600ms", **options))
        return edge.run([call()], status=1).stderr

    node.start()
    assert "Secure Connection not available" in refusal(servers=node.url.replace("nats:", "tls:"))
    node.kill()
    node.settings = (
        "tls { cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem, verify: true }"
    )
    node.start()
    assert "self-signed" in refusal(tls_cert=cert, tls_key=key)
    assert "mismatch" in refusal(**good, servers=f"localhost:{node.port}")
    assert "cannot connect" in refusal(tls_ca=cert)
    edge.configure(node.section("nats-out", **good)).run([call()])


@pytest.mark.parametrize(
    "plugin, options, words",
    [
        ("nats-out", {"servers": "nats://me:s3cret@127.0.0.1:1"}, "put credentials in"),
        ("nats-out", {"servers": "nats://:1"}, "servers: expected nats://HOST:PORT"),
        ("nats-out", {"servers": ","}, "servers: expected at least one"),
        ("nats-out", {"stream": "a b"}, "stream: expected"),
        ("nats-out", {"partitions": 0}, "partitions: expected 1 to 256"),
        ("nats-out", {"partition_by": "agent_idd"}, 'did you mean "agent_id"'),
        ("nats-out", {"password": "s3cret"}, "user and password go together"),
        ("nats-out", {"credentials": "missing"}, "credentials: cannot read"),
        ("nats-out", {"tls_ca": "signalbus.ini"}, "signalbus.ini"),
        ("nats-in", {"consume": "0-8"}, "consume: expected numbers or ranges within 0-7"),
        ("nats-in", {"consume": "3-1"}, "consume: expected"),
    ],
)
def test_bad_options(node, host, plugin, options, words):
    stderr = host.configure(node.section(plugin, **options)).command("check", status=2).stderr
    assert words in stderr and "s3cret" not in stderr


@pytest.mark.parametrize("plugin", ["nats-in", "nats-out"])
def test_there_is_no_default_server(host, plugin):
    assert "servers" in host.configure(f"[plugin {plugin}]").command("check", status=2).stderr
