"""Transforms on every input, through reloads and restarts, with amendments and in a fleet."""

import shutil
import threading

import pytest
from amended import final
from grpc_client import outcome, with_grpc
from harness import ROOT, call, compile_plugin, lines, wait_for
from ledger_tools import LEDGER, total
from nats_broker import Node
from otlp_sender import agent, chat, of_type, send, span, tool, usage
from otlp_wire import export

ARCHIVE = "[plugin jsonl]\nfile = out\n[otlp]\nlabels = user=user.id, region=region\n"
HIDE = "[transform hide]\nhash = labels.user\nmask = emails\n"
PROBES = '[transform probes]\nwhen = service == "probe"\ndrop = true\n'
SECRET = "hash_secret = 0123456789abcdef"
CALL, RUN = "ModelCallComplete", "AgentRunComplete"
USER = "ann-the-user"


def archive(host):
    host.drain()
    return host.read_json("out")


def files_with(host, text):
    files = [path for path in host.folder.rglob("*") if path.is_file()]
    return [path.name for path in files if text.encode() in path.read_bytes()]


def users(events):
    return [event.get("labels", {}).get("user") for event in events]


def counts(host):
    return {one["name"]: (one["changed"], one["dropped"]) for one in host.status()["transforms"]}


def test_every_input_and_nothing_on_disk(host, tmp_path):
    copier = compile_plugin(ROOT / "tests/e2e/data/usage/copier.c", tmp_path / "copier.so")
    plugins = (
        f"[plugin copier]\nuse = {copier}\n[plugin fails]\nuse = exec\ncommand = false\non = T\n"
    )
    tag = "[transform tag]\nset.labels.by = {agent_name}\n"
    followed = tmp_path / "in.jsonl"
    with_grpc(host, f"follow = {followed}", ARCHIVE + HIDE + PROBES + tag + plugins).start()
    event = call(labels={"user": USER}, usage={"input_tokens": 1}, note=f"{USER}@example.org")
    bad = event | {"cost_usd": USER}

    reply = host.post([event, event | {"service": "probe"}, bad, event | {"type": "T"}])
    host.command("emit", stdin=[event])
    followed.write_bytes(lines([event, bad]))
    send(host, export([chat(1, {"user.id": USER, **usage(1)})]))
    assert outcome(host.grpc_port, export([chat(2, {"user.id": USER, **usage(1)})]))[0] == "OK"
    wait_for(lambda: len(of_type(host.read_json("out"), CALL)) == 10)

    calls = of_type(host.read_json("out"), CALL)
    assert reply["accepted"] == 3 and len(set(users(calls))) == 1
    assert [one["labels"]["by"] for one in calls].count("copy") == 5
    assert counts(host)["hide"] == (9, 0) and counts(host)["probes"] == (0, 1)
    assert "probes 0 1" in " ".join(host.command("status", status=None).stdout.split())
    metrics = host.request("GET", "/metrics")[1].decode()
    assert 'signalbus_transform_dropped_total{transform="probes"} 1\n' in metrics
    host.kill()
    assert files_with(host, USER) == []


def test_a_clis_session(host):
    folder = ROOT / "tests/e2e/data/sessions/claude-code/files"
    host.configure(ARCHIVE).command("run", folder)
    plain = final(host.read_json("out"))
    (host.folder / "out").unlink()
    host.configure(ARCHIVE + "[transform t]\nhash = agent_id", SECRET).command("run", folder)
    totals = [
        sorted(run["total_cost_usd"] for run in of_type(events, RUN))
        for events in (plain, final(host.read_json("out")))
    ]
    assert totals[0] == totals[1] != [] and files_with(host, "11111111-2222") == []


def test_the_secret_outlasts_a_restart_and_a_move(host, make_host, tmp_path):
    event = call(labels={"user": USER})
    host.configure(ARCHIVE + HIDE).command("check")
    assert not (host.folder / "state").exists()
    host.run([event])
    secret = host.folder / "state/hash-secret"
    assert secret.stat().st_mode & 0o077 == 0
    host.start().post([event])
    host.kill()
    host.start().post([event])
    (ours,) = set(users(archive(host)))
    host.command("backup", tmp_path / "backup")

    moved, peer, stranger = (make_host(name) for name in ("moved", "peer", "stranger"))
    shutil.copytree(tmp_path / "backup/state", moved.folder / "state")
    for other, settings in (
        (moved, ""),
        (peer, f"hash_secret = {secret.read_text()}"),
        (stranger, ""),
    ):
        other.configure(ARCHIVE + HIDE, settings).run([event])
        assert (users(other.read_json("out")) == [ours]) == (other is not stranger)


def test_a_reload_is_whole_and_reads_the_table_again(host):
    table = host.folder / "teams.csv"
    teams = "[transform teams]\nlookup.labels.team = service, teams.csv\n"

    def team():
        host.post([call(service="shop")])
        return archive(host)[-1].get("labels", {}).get("team")

    host.configure(ARCHIVE).start()
    assert team() is None
    table.write_text("shop,one\n")
    host.configure(ARCHIVE + teams + HIDE).command("reload")
    table.write_text("shop,two\n")
    assert team() == "one"
    host.configure(ARCHIVE + teams + "[plugin b]\nuse = jsonl\nfile = teams.csv/x")
    host.command("reload", status=None)
    assert team() == "one" and "hide" in counts(host)
    host.configure(ARCHIVE + teams).command("reload")
    assert team() == "two"
    table.write_text("shop,three,3\n")
    assert "teams.csv:1:12" in host.command("reload", status=None).stderr
    assert team() == "two" and counts(host) == {"teams": (4, 0)}


def test_no_event_slips_through_while_reloading(host):
    def configure(number):
        tags = f"[transform a]\nset.labels.a = {number}\n[transform b]\nset.labels.b = {number}\n"
        return host.configure(ARCHIVE + HIDE + tags)

    def post():
        while not is_done.is_set() and len(sent) < 300:
            sent.append(host.post([call(labels={"user": USER}, to="a@b.cd " * 50)] * 120))

    is_done, sent = threading.Event(), []
    configure(0).start()
    posters = [threading.Thread(target=post) for _ in range(2)]
    for poster in posters:
        poster.start()
    for number in range(1, 6):
        configure(number).command("reload")
        host.request("GET", "/metrics")
    is_done.set()
    for poster in posters:
        poster.join()
    events = archive(host)
    assert all(event["labels"]["a"] == event["labels"]["b"] for event in events)
    assert len(set(users(events))) == 1 and USER not in host.read("out")
    assert counts(host)["hide"] == (len(events), 0) == (120 * len(sent), 0)


def test_a_runs_labels_do_not_bring_back_what_its_calls_lost(host):
    keys = f"[transform t]\non = {CALL}\nremove = labels.user\nhash = labels.region\n"
    run = agent(1, "Planner")
    run["attributes"] += span(1, {"user.id": USER, "region": "eu"})["attributes"]
    host.configure(ARCHIVE + keys).start()
    for one in chat(2, usage(10), parent=1), run, chat(3, usage(10), parent=1):
        send(host, export([one]))
    calls = of_type(final(archive(host)), CALL)
    assert users(calls) == [None, None] and [one["agent_name"] for one in calls] == ["Planner"] * 2
    assert all(one["labels"]["region"].startswith("hmac:") for one in calls)


@pytest.mark.parametrize(
    "keys",
    ["hash = service, agent_id, id", "set.service = x", "on = ToolCallComplete\ndrop = true"],
)
def test_calls_still_find_their_runs(host, keys):
    spans = [
        chat(5, usage(10), parent=4),
        span(4, parent=3),
        tool(3, parent=2),
        agent(2, "Inner", parent=1),
        agent(1, "Outer"),
    ]
    host.configure(f"{ARCHIVE}[transform t]\n{keys}").run([export([one]) for one in spans])
    assert [one["agent_name"] for one in of_type(final(host.read_json("out")), CALL)] == ["Inner"]


def amended_call(edge):
    first = call(id=USER, service="shop", model="gpt-5", cost_usd=0, labels={"user": USER})
    reports = [first | {"usage": {"input_tokens": 9, "output_tokens": n}} for n in (1, 80)]
    edge.configure(ARCHIVE).run(reports)
    assert [event["type"] for event in edge.read_json("out")] == [CALL, "Amendment"]
    return edge.read_json("out")


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (1, 1)])
def test_an_amendment_as_input(host, make_host, order):
    events = amended_call(make_host("edge"))
    keys = "[transform t]\nhash = id, labels.user\nset.service = eu-{service}\n"
    host.configure(ARCHIVE + keys).start()
    for index in order:
        host.post([events[index]])
    (only,) = final(archive(host))
    assert only["service"] == "eu-shop" and only["usage"]["output_tokens"] == 80
    assert files_with(host, USER) == []


@pytest.mark.parametrize(("test", "left"), [("> 0", []), ("> 1", []), ("== 1", [80])])
def test_a_dropped_form_of_an_amendment(host, make_host, test, left):
    events = amended_call(make_host("edge"))
    keys = f"[transform t]\nwhen = usage.output_tokens {test}\ndrop = true\n"
    host.configure(ARCHIVE + keys).run(events)
    assert [one["usage"]["output_tokens"] for one in final(host.read_json("out"))] == left


def test_a_new_drop_does_not_make_a_file_count_twice(host):
    file = host.folder / "in.jsonl"
    file.write_bytes(lines([call(service="probe", ts=1790000000), call(ts=1790000001)]))
    for more in "", PROBES:
        host.configure(LEDGER + more).command("run", file)
    assert total(host)["calls"] == 2


def test_edge_and_central_host_with_the_same_section(make_host, tmp_path):
    event = call(labels={"user": USER}, note="ann@example.org")
    with Node(tmp_path / "node") as node:
        node.start()
        central = make_host("central")
        central.configure(node.section("nats-in") + ARCHIVE + HIDE, SECRET).start().post([event])
        for name, sections in ("edge", HIDE), ("bare", ""):
            edge = make_host(name).configure(node.section("nats-out") + sections, SECRET)
            edge.run([event | {"id": name}])
        wait_for(lambda: len(central.read_json("out")) == 3)
        events = central.read_json("out")
        central.stop()
    assert len(set(users(events))) == 1 and {one["note"] for one in events} == {"[email]"}
    assert files_with(central, USER) == []


def test_a_provider_that_is_set_says_what_a_spans_counts_include(host):
    host.configure(ARCHIVE + "[transform grok]\nset.provider = xai\n").start()
    counts = {"prompt_tokens": 10, "completion_tokens": 100, "reasoning_tokens": 50}
    send(host, export([chat(1, {f"gen_ai.usage.{key}": n for key, n in counts.items()})]))
    assert of_type(archive(host), CALL)[0]["usage"]["output_tokens"] == 150


@pytest.mark.parametrize(
    ("by", "refused", "allowed"),
    [
        ("run", ["run=r1", "agent_id=sub&parent_agent_id=r1"], ["run=r2", "agent=a"]),
        ("labels.user", ["labels.user=ann"], ["labels.user=bob", ""]),
        ("labels.team", ["service=shop", "labels.team=Sales"], ["service=desk", ""]),
        ("service", ["service=shop"], ["service=desk", "run=r1"]),
    ],
)
def test_a_budget_is_asked_by_the_names_that_the_agent_sends(host, by, refused, allowed):
    (host.folder / "teams.csv").write_text("shop,Sales\n")
    keys = "set.labels.team = unknown\nlookup.labels.team = service, teams.csv\n"
    keys += "set.service = eu-{service}\nhash = agent_id, labels.user\n"
    host.configure(f"[plugin budget]\nlimit = 1\nby = {by}\n[transform t]\n{keys}").start()
    host.post([call(agent_id="r1", service="shop", labels={"user": "ann"}, cost_usd=1)])
    host.drain()
    statuses = [host.request("GET", f"/v1/budget?{query}")[0] for query in refused + allowed]
    assert statuses == [429] * len(refused) + [200] * len(allowed)
