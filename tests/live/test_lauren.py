"""A real lauren-ai agent, whose signals reach the host."""

import contextlib
import http.server
import json
import os
import re
import subprocess
import sys
import threading
from decimal import Decimal
from pathlib import Path

import pytest
from harness import ROOT, Host, parse_lines
from lauren_agent import ANSWER, TURNS

AGENT = Path(__file__).with_name("lauren_agent.py")
FORWARDER = AGENT.with_name("lauren_forwarder.py")
PACKAGE = ROOT / "plugin-api/python/src"


def anthropic_reply(number, use, tokens):
    names = "input_tokens output_tokens cache_read_input_tokens cache_creation_input_tokens"
    block = {"type": "text", "text": ANSWER}
    if use:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": use[0], "input": use[1]}
    return {
        "type": "message",
        "role": "assistant",
        "content": [block],
        "stop_reason": "tool_use" if use else "end_turn",
        "usage": dict(zip(names.split(), tokens, strict=True)),
    }


def openai_reply(number, use, tokens):
    fresh, output, cached, written = tokens
    message = {"role": "assistant", "content": None if use else ANSWER}
    if use:
        function = {"name": use[0], "arguments": json.dumps(use[1])}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    return {
        "choices": [{"message": message, "finish_reason": "tool_calls" if use else "stop"}],
        "usage": {
            "prompt_tokens": fresh + cached + written,
            "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": cached, "audio_tokens": 0},
        },
    }


@contextlib.contextmanager
def model_server(reply):
    """Plays the agent's turns, and gives its URL."""
    turns = enumerate(TURNS, 1)

    class Model(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            number, turn = next(turns)
            body = {"id": f"msg_{number}", "model": request["model"], **reply(number, *turn)}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def report(host, group):
    text = host.command("report", "--by", group, "--format", "json").stdout
    return json.loads(text, parse_float=Decimal)


def test_logged_totals_equal_the_runs_own(tmp_path):
    run = subprocess.run([sys.executable, AGENT], capture_output=True, text=True, check=True)
    own = json.loads(run.stderr.splitlines()[-1])
    signals = parse_lines(run.stdout)
    assert [s["success"] for s in signals if "success" in s] == [True, False]

    log = Host(tmp_path).configure("[plugin cost-logger]").run(run.stdout).stdout
    assert dict(re.findall(r"(\w+)=(\d+)", log.splitlines()[-1])) == {
        "calls": "3",
        "in": str(own["input_tokens"]),
        "cache_read": str(own["cache_read_tokens"]),
        "cache_write": str(own["cache_write_tokens"]),
        "out": str(own["output_tokens"]),
    }

    sample = parse_lines((ROOT / "conf/events.jsonl").read_text())
    assert [(list(s), s.get("usage")) for s in sample] == [
        (list(s), s.get("usage")) for s in signals
    ]


# Each of input, output, cache reads and cache writes: the tokens, and the list price of a million.
@pytest.mark.parametrize(
    "provider, reply, model, bill",
    [
        (
            "anthropic",
            anthropic_reply,
            "claude-opus-4-6",
            [(1664, 5), (312, 25), (4620, 0.5), (2310, 6.25)],
        ),
        ("openai", openai_reply, "gpt-4o", [(3974, 2.5), (312, 10), (4620, 1.25), (0, 0)]),
    ],
)
def test_a_forwarded_run_is_reported(tmp_path, provider, reply, model, bill):
    with contextlib.closing(Host(tmp_path)) as host, model_server(reply) as model_url:
        host.configure("[plugin ledger]\nfile = ledger.db").start()
        environment = {
            **os.environ,
            "PYTHONPATH": str(PACKAGE),
            "SIGNALBUS_URL": f"http://127.0.0.1:{host.port}",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, FORWARDER, provider, model, model_url]
        subprocess.run(command, env=environment, check=True, timeout=120)
        host.drain()
        [row] = report(host, "service,agent,model")["rows"]
        tools = report(host, "tool")["rows"]

    assert (row["service"], row["agent"], row["model"], row["calls"]) == (
        "shop",
        "support",
        model,
        3,
    )
    buckets = ["input", "output", "cache_read", "cache_write"]
    assert [row[f"{bucket}_tokens"] for bucket in buckets] == [tokens for tokens, _ in bill]
    assert row["cost_usd"] == sum(tokens * Decimal(price) for tokens, price in bill) / 10**6
    assert {tool["tool"]: tool["tool_failures"] for tool in tools} == {
        "find_order": 0,
        "track_parcel": 1,
    }


def test_lauren_ais_own_bus_and_classes_run_under_exec(tmp_path):
    (tmp_path / "handlers.py").write_text(
        """
from lauren_ai import ModelCallComplete, SignalBus, TokenUsage, ToolCallComplete
from lauren_ai._signals import AgentTurnComplete, serialize

bus = SignalBus()

@bus.on(ModelCallComplete)
async def log_cost(event):
    assert isinstance(event, ModelCallComplete) and isinstance(event.usage, TokenUsage)
    print(f"Cost: ${event.cost_usd:.6f}", event.usage.total_tokens)

@bus.on(AgentTurnComplete)
async def check_usage(event):
    assert (event.turn_usage + event.cumulative_usage).output_tokens > 0

@bus.on(ToolCallComplete)
async def insist(event):
    assert event.success

@bus.on_any
async def check_class(event):
    assert event.type == "PluginFailed" or serialize(event)["signal_type"] == event.type
"""
    )
    host = Host(tmp_path).configure(
        f"""
        [plugin exec]
        command = {sys.executable} -m signalbus handlers.py
        mode = stream
        env.PYTHONPATH = {PACKAGE}
        """
    )
    done = host.command("run", ROOT / "conf/events.jsonl", status=1)
    assert done.stdout == "Cost: $0.018648 498\nCost: $0.005820 637\nCost: $0.008400 841\n"
    assert re.findall("failed on (.*)", done.stderr) == [
        "ToolCallComplete seq 13: AssertionError at handlers.py:18:"
    ]
