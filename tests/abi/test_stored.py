"""A state folder and a ledger of release 0.1.0 open, whole, in today's host."""

import json
import shutil
from pathlib import Path

import pytest
from harness import call, wait_for

COST = 0.01629875
USAGE = {
    "input_tokens": 1000, "cache_read_tokens": 200, "cache_write_tokens": 30, "output_tokens": 40,
    "reasoning_tokens": 4, "cache_write_1h_tokens": 3, "web_searches": 1,
}  # fmt: skip
RUN = {"agent_id": "r1", "agent_class": "app.Planner", "agent_name": "Planner"}
TOOL = {"tool_name": "sql", "tool_use_id": "u", "agent_id": "r1"}
BACKLOG = [
    {
        "type": "ModelCallComplete", "seq": 5, "id": "c1", "service": "api", "trace_id": "t",
        "span_id": "s", "parent_span_id": "p", "labels": {"team": "search"}, **RUN,
        "model": "claude-opus-4-6", "provider": "anthropic", "service_tier": "standard",
        "usage": USAGE, "duration_ms": 1.5, "stop_reason": "tool_use", "cost_usd": COST,
        "cost_source": "computed", "priced_as": "anthropic:claude-opus-4-6", "total_tokens": 1270,
        "turns": 2, "mine": [1], "ts": "2026-12-01T10:00:00.000Z",
    },
    {"type": "ToolCallStarted", **TOOL, "input": {"q": 1}, "cache_hit": True},
    {"type": "ToolCallComplete", **TOOL, "duration_ms": 2, "success": False, "error": "boom"},
    {"type": "AgentRunComplete", **RUN, "turns": 2, "total_usage": USAGE, "total_cost_usd": COST},
]  # fmt: skip


@pytest.fixture
def old(host):
    shutil.copytree(Path(__file__).parent / "state-1.0", host.folder, dirs_exist_ok=True)
    host.ini.chmod(0o644)
    host.env |= {"PORT": str(host.port), "ARCHIVE": "archive", "PICKY": "tee picked"}
    return host


def test_the_backlog_and_what_was_set_aside_are_delivered(old):
    old.start().drain()
    *backlog, news = old.read_json("archive")
    assert (news["type"], news["plugin"]) == ("PluginFailed", "archive")
    for event, expected in zip(backlog, BACKLOG, strict=True):
        assert event == event | expected
    old.command("replay", "picky")
    assert wait_for(lambda: old.read_json("picked"))[0]["text"] == "é"


def test_ids_and_saved_totals_go_on(old):
    reply = old.start().post([call(id="c1", service="api"), call(cost_usd=1)])
    assert (reply["accepted"], reply["duplicates"]) == (1, 1)
    assert f" {COST}\n" in old.request("GET", "/metrics")[1].decode()
    assert f'"spent_usd":{COST},' in old.request("GET", "/v1/budget?run=r1")[1].decode()
    assert [plugin["last_error"] for plugin in old.status()["plugins"]] == [None] * 6
    assert old.stop() == 0 and f"Total: ${1 + COST} calls=2" in old.read("stdout")


def test_the_ledger_reports_and_takes_more(old):
    def total():
        return json.loads(old.command("report", "--format", "json").stdout)["total"]

    counts = {"cost_usd": COST, "calls": 1, "failed_calls": 1, "tool_failures": 1, "runs": 1}
    assert total() == total() | counts
    old.start().post([call(cost_usd=1)])
    old.drain()
    assert total()["cost_usd"] == 1 + COST


def test_the_journal_keeps_its_identity_under_its_new_format(old):
    identity = old.folder / "state/journal/identity"
    before = identity.read_text()
    old.start().stop()
    assert identity.read_text() == before.replace("format 1", "format 2") != before
