"""What release 0.2.0 stored goes on working in today's host. Its config says what it holds."""

import json
import shutil
import time
from pathlib import Path

import pytest
from amended import final
from harness import call, wait_for
from ledger_tools import DAY, grouped, tool, total
from nats_broker import Node
from otlp_sender import START_NS, agent, send
from otlp_wire import export
from relay_tools import accepted
from shifted_clock import ShiftedClock
from webhook_server import WebhookServer

SAMPLE = Path(__file__).parent / "state-1.1"
WRITTEN_AT = START_NS // 10**9  # 2026-09-21T14:13:20Z
UPTIME_THEN = 1000
RESPONSE = "resp_0123456789abcdef"
SPENT = 15  # $3 amended to $4, $8 under a span, and $1 and $2 from the followed file.


class Sample:
    """A copy of the sample, on a machine whose clocks say that a minute has passed."""

    def __init__(self, host, plugins, slack, backend):
        shutil.copytree(SAMPLE, host.folder, dirs_exist_ok=True)
        host.ini.chmod(0o644)
        host.env |= {"PORT": str(host.port), "ARCHIVE": "archive", "PICKY": "tee picked"}
        host.env |= {"SLACK": slack.url, "BACKEND": backend.url}
        self.host, self.slack, self.backend = host, slack, backend
        self.clock = ShiftedClock(host, plugins)
        self.clock.uptime = UPTIME_THEN - int(time.clock_gettime(time.CLOCK_BOOTTIME))
        self.clock.jump(WRITTEN_AT - int(time.time()))
        self.clock.wait(60)

    def archived(self, kind):
        self.host.drain("archive")
        return [event for event in self.host.read_json("archive") if event["type"] == kind]

    def get(self, target):
        return self.host.request("GET", target)[1].decode()


@pytest.fixture
def old(host, plugins):
    with WebhookServer() as slack, WebhookServer() as backend:
        yield Sample(host, plugins, slack, backend)
        host.close()


def test_the_backlog_and_what_was_set_aside_are_delivered(old):
    old.host.start()
    [amendment] = old.archived("Amendment")
    assert (amendment["was"]["cost_usd"], amendment["now"]["cost_usd"]) == (3, 4)
    calls = {event.get("id"): event for event in old.archived("ModelCallComplete")}
    assert calls["c1"] == calls["c1"] | {"response_id": RESPONSE, "parent_agent_id": "r0"}
    assert calls["c1"]["usage"]["conditions"] == {"speed": "fast"}
    assert calls["units"]["usage"]["units"] == {"audio_seconds": 1.5}
    assert calls["units"]["cost_note"]
    old.host.command("replay", "picky")
    assert wait_for(lambda: old.host.read_json("picked"))[0]["text"] == "é"


def test_totals_go_on_and_copies_are_still_known(old):
    again = call(id="c1", service="api", model="sample", cost_usd=None)
    from_a_proxy = again | {"id": "p1", "service": "proxy", "response_id": RESPONSE}
    old.host.start().post([again, from_a_proxy, call(cost_usd=100, agent_id="r1")])
    old.host.drain()
    assert json.loads(old.get("/v1/budget?run=r1"))["budgets"][0]["spent_usd"] == 104
    costs = [line for line in old.get("/metrics").splitlines() if "net_cost_usd{" in line]
    assert sum(float(line.split()[-1]) for line in costs) == SPENT + 100
    assert total(old.host)["cost_usd"] == SPENT + 100
    assert [plugin for plugin in old.host.status()["plugins"] if plugin["last_error"]] == []
    assert old.host.stop() == 0
    log = old.host.read("costs.log")
    assert log.startswith((SAMPLE / "costs.log").read_text()) and f"Total: ${SPENT + 100}" in log


def test_a_call_too_large_to_remember_is_known_by_its_fingerprint(old):
    same = {"response_id": "resp_fedcba9876543210", "usage": {"input_tokens": 7}}
    old.host.start().post([call(id="p2", service="proxy", cost_usd=100, **same)])
    old.host.drain()
    assert total(old.host)["cost_usd"] == SPENT


def test_a_call_and_its_waiting_span_find_their_run(old):
    send(old.host.start(), export([agent(1, "Planner")]))
    old.host.drain()
    assert grouped(old.host, "agent", "cost_usd")["Planner"] == 8
    assert old.host.stop() == 0
    [span] = [span for span in accepted(old.backend) if span.get("gen_ai.usage.cost") == 8]
    assert span["gen_ai.agent.name"] == "Planner"


def test_a_followed_file_goes_on_where_it_was(old):
    with open(old.host.folder / "app.jsonl", "a") as file:
        print(json.dumps(call(cost_usd=100)), file=file)
    old.host.start()
    wait_for(lambda: total(old.host)["cost_usd"] > 100)
    assert total(old.host)["cost_usd"] == SPENT + 100


def test_hashes_and_prices_stay_the_same(old):
    unpriced = call(model="sample", usage={"input_tokens": 10**6}, cost_usd=None)
    old.host.start().post([unpriced | {"labels": {"user": "ann"}}])
    first, *_, last = old.archived("ModelCallComplete")
    assert last["labels"] == first["labels"] != {"user": "ann"} and last["cost_usd"] == 2


def test_alerts_keep_firing_and_windows_keep_counting(old):
    old.host.start().post([tool(tool_name=name, success=False) for name in ("sql", "grep")])
    old.host.drain("failing")
    assert [event["key"] for event in old.archived("AlertFired")] == [
        "tool_name sql",
        "tool_name grep",
    ]


def test_the_next_day_brings_the_digest_and_what_a_rate_limit_held_back(old):
    old.clock.wait(DAY)
    old.host.start()
    [digest] = wait_for(lambda: old.archived("SpendDigest"))
    assert (digest["date"], digest["spend_usd"]) == ("2026-09-21", SPENT)
    assert "held back 4 more events" in old.slack.wait(1)[0].body.decode()


def test_a_central_host_takes_the_messages_of_an_edge(host, tmp_path):
    messages = json.loads((SAMPLE / "nats.json").read_text())
    with Node(tmp_path / "node").start() as node:
        host.configure(node.section("nats-in") + "[plugin jsonl]\nfile = out").start()
        wait_for(lambda: node.messages() == 0)
        node.publish([(subject, body.encode()) for subject, body in messages])
        wait_for(lambda: node.stream().get("state", {}).get("last_seq") == len(messages))
        wait_for(lambda: node.messages() == 0)
        host.drain()
    calls = [form for form in final(host.read_json("out")) if form["type"] == "ModelCallComplete"]
    assert sum(form["cost_usd"] or 0 for form in calls) == SPENT
