"""Each recipe of the manual, as written, added by a reload to a daemon that runs as the
package's service does."""

import contextlib
import json
import os
import re
import subprocess
import time

import pytest
import signalbus
from harness import BUILD, ROOT, call, wait_for
from ledger_tools import DAY, NOON
from packaged import PackagedHost
from relay_tools import accepted
from shifted_clock import ShiftedClock
from webhook_server import STALL, Reply, WebhookServer

PAGE = (ROOT / "docs/recipes.md").read_text()
RECIPES = dict(part.split("\n", 1) for part in PAGE.split("\n## ")[1:])
HOSTILE = '"\n$(id) %n <!channel>'


def block(title, language):
    return re.search(rf"```{language}\n(.*?)```", RECIPES[title], re.DOTALL)[1]


@pytest.fixture
def host(tmp_path):
    with contextlib.closing(PackagedHost(tmp_path)) as host:
        yield host


@pytest.fixture
def server(request):
    """Unless a test says otherwise, it fails and answers 429 before it takes anything."""
    script = getattr(request, "param", [503, Reply(429, {"Retry-After": "1"})])
    with WebhookServer(*script) as server:
        yield server


@pytest.fixture
def cook(host, server):
    def add(title, more=""):
        host.env |= {"SLACK_URL": server.url, "PAGER_URL": server.url, "PAGER_TOKEN": "key"}
        host.start().write_config("recipe.ini", block(title, "ini") + more)
        host.command("check")
        host.command("reload")
        return host

    return add


def delivered(server, count):
    wait_for(lambda: len(server.delivered) >= count, 40)
    return server.delivered


def test_every_recipe_has_a_test():
    source = (ROOT / "tests/e2e/test_recipes.py").read_text()
    assert [title for title in RECIPES if f'"{title}"' not in source] == []


@pytest.mark.parametrize("path", ["audit.jsonl", "/var/lib/audit.jsonl", "/usr/audit.jsonl"])
def test_the_service_writes_to_its_own_folders_only(host, path):
    host.start().write_config("recipe.ini", f"[plugin jsonl]\nfile = {path}")
    assert "cannot write" in host.command("reload", status=None).stderr


def test_dear_runs(cook, server):
    host = cook("Slack, when a run costs over $5", "format = slack")
    runs = [{"type": "AgentRunComplete", "agent_id": run, "agent_name": HOSTILE} for run in "ab"]
    host.post([call(agent_id="a", cost_usd=5), call(agent_id="b", cost_usd=5.25), *runs])
    (message,) = delivered(server, 1)
    assert "$5.25" in message["text"] and "$(id) %n &lt;!channel&gt;" in message["text"]


def test_budget_alerts(cook, server):
    host = cook("Slack, when an agent nears its daily budget")
    host.post([call(agent_name="Coder", cost_usd=1, ts="2027-01-02T12:00:00Z")] * 12)
    warning, exceeded = (message["text"] for message in delivered(server, 2))
    assert "80%" in warning and "$10.00 of $10.00" in exceeded


@pytest.mark.parametrize("server", [[STALL, 500]], indirect=True)
def test_paging(cook, server):
    host = cook("Page on failing tools", "request_timeout = 500ms")
    failure = {"type": "ToolCallComplete", "tool_name": "sql", "success": False, "error": "SECRET"}
    host.post([failure | {"success": True}] + [failure | {"agent_id": "r1"}] * 50)
    host.drain()
    host.stop()
    *pages, summary = server.delivered
    assert [page["text"] for page in pages] == ["sql failed in run r1"] * 3
    assert summary["count"] == 47 and "SECRET" not in str(server.delivered)


def test_failing_tool_alert(cook, server):
    host = cook("Slack, when a tool fails too often")
    failure = {"type": "ToolCallComplete", "tool_name": "sql", "success": False, "error": "SECRET"}
    host.post([failure | {"ts": time.time() - 700}] * 50 + [failure | {"success": True}])
    fired, resolved = (message["text"] for message in delivered(server, 2))
    assert "firing for tool_name sql" in fired and "resolved for tool_name sql" in resolved
    assert "SECRET" not in str(server.delivered)


def test_quiet_service_alert(cook, server):
    host = cook("Slack, when a service goes quiet")
    host.post([call(service="shop", ts=time.time() - 601), call(service="search")])
    assert "service shop: no event for 10m" in delivered(server, 1)[0]["text"]


def test_stopping_a_loop(cook):
    host = cook("Stop an agent that loops")
    client = signalbus.Client(f"http://127.0.0.1:{host.port}")
    names = {"client": client, "run_id": "r1", "name": "sql", "arguments": {"q": HOSTILE}}
    for _ in range(4):
        exec(block("Stop an agent that loops", "python"), names)
    with pytest.raises(signalbus.Stopped, match="Alert loops is firing"):
        exec(block("Stop an agent that loops", "python"), names)


def test_guarding_a_coding_cli(cook):
    host = cook("Stop an agent that loops")
    hooks = json.loads(block("Guard a coding CLI", "json"))["hooks"]
    env = {"PATH": f"{BUILD}:{os.defpath}", "SIGNALBUS_URL": f"http://127.0.0.1:{host.port}"}

    def is_blocked(event):
        hook = {"hook_event_name": event, "session_id": "s", "tool_name": "Read", "tool_input": {}}
        command = hooks[event][0]["hooks"][0]["command"]
        answer = subprocess.check_output(
            command, shell=True, env=env, input=json.dumps(hook).encode()
        )
        return b"Stopped by signalbus" in answer

    assert [is_blocked("PreToolUse") for _ in range(5)] == [False] * 4 + [True]
    assert is_blocked("UserPromptSubmit")


def test_plugin_alerts(cook, server):
    host = cook("Hear when a plugin fails", "[plugin broken]\nuse = exec\ncommand = false\non = T")
    host.post([{"type": "T"}])
    assert delivered(server, 1)[0]["text"].startswith("plugin broken: failed")


def test_digest(host, cook, server, plugins):
    clock = ShiftedClock(host, plugins)
    host.env |= {name: host.show(host.env[name]) for name in ("LD_PRELOAD", "SHIFTED_CLOCK")}
    clock.jump(NOON - int(time.time()))
    cook("Yesterday's spend in Slack", "format = slack").post([call(model=HOSTILE, cost_usd=2)])
    time.sleep(0.6)
    clock.wait(DAY)
    (message,) = delivered(server, 1)
    assert message["text"].startswith("Spend on Tuesday 1 December: $2.00 in 1 call")
    assert '\nBy model: "\\n$(id) %n &lt;!channel&gt; +$2.00\n' in message["text"]


def test_spans(host, cook, server):
    host.env |= {"OTLP_URL": server.url, "OTLP_TOKEN": "key"}
    cook("Priced spans to a tracing backend").post([call(cost_usd=2)])
    (span,) = wait_for(lambda: accepted(server))
    assert span["gen_ai.usage.cost"] == 2
    assert server.requests[-1].headers["Authorization"] == "Bearer key"


def test_audit_log(cook):
    host = cook("An audit log")
    host.post([call(), {"type": "ToolCallStarted", "input": {"q": HOSTILE}}])
    host.drain()
    events = host.read_json("var/log/signalbus/audit.jsonl")
    assert [event["input"] for event in events] == [{"q": HOSTILE}]


def test_python_handler(host, cook):
    host.write_config("handlers.py", block("A Python handler", "python"))
    cook("A Python handler").post([call(duration_ms=10), call(model=HOSTILE, duration_ms=45000)])
    host.drain()
    assert host.read("stdout") == f"{HOSTILE!r} took 45.0 s\n"


def test_transforms(host, cook):
    title = "Keep private data off the disk, and add teams"
    host.write_config("teams.csv", block(title, "csv"))
    cook(title, block("An audit log", "ini"))
    given = {"card": "SECRET", "to": "SECRET@example.org"}
    event = {"type": "ToolCallStarted", "labels": {"user": "SECRET"}, "input": given}
    host.post([event | {"service": "probe"}, event | {"service": "shop"}])
    host.drain()
    (stored,) = host.read_json("var/log/signalbus/audit.jsonl")
    assert stored["input"] == {"to": "[email]"} and stored["labels"].pop("user").startswith("hmac:")
    assert stored["labels"] == {"team": "Sales", "site": "paris"}
