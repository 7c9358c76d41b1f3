"""`signalbus guard` and the Python client's guard. tests/live has the real CLIs."""

import asyncio
import json
import os
import socket
import subprocess

import pytest
from harness import BINARY, assert_sane, call
from signalbus import Client, Stopped
from test_alert import LOOPS, configure

ARCHIVE = "[plugin jsonl]\nfile = events.jsonl\n"
CLAUDE = {"hook_event_name": "PreToolUse", "session_id": "s 1&é", "tool_name": "Read"}
CLAUDE |= {"tool_input": {"path": "PELICAN"}, "tool_use_id": "toolu_1"}
CODEX = CLAUDE | {"turn_id": "t1", "model": "gpt-5"}
GEMINI = CLAUDE | {"hook_event_name": "BeforeTool"}
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "s 1&é", "prompt": "PELICAN"}


def url(port):
    return f"http://127.0.0.1:{port}"


def guard(port, hook, *options, status=0, **variables):
    """Returns the hook's answer, or its complaint."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("SIGNALBUS_")}
    done = subprocess.run(
        [BINARY, "guard", *options],
        input=hook if isinstance(hook, str) else json.dumps(hook),
        env=env | {"SIGNALBUS_URL": url(port)} | variables,
        capture_output=True,
        text=True,
        timeout=30,
    )
    assert_sane(done.stderr)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout) if done.stdout else done.stderr


@pytest.fixture
def dead():
    """A port of our own that refuses connections, until it is told to listen."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder


@pytest.mark.parametrize(
    ("hook", "members", "service"),
    [
        (CLAUDE, {"continue", "stopReason", "hookSpecificOutput"}, "claude-code"),
        (CODEX, {"hookSpecificOutput"}, "codex"),
        (GEMINI, {"continue", "stopReason", "decision", "reason"}, "gemini-cli"),
    ],
)
def test_the_fifth_equal_call_is_blocked(host, hook, members, service):
    configure(host, LOOPS, ARCHIVE).start()
    assert [guard(host.port, hook) for _ in range(4)] == [""] * 4
    assert guard(host.port, hook | {"tool_input": {"path": "other"}}) == ""
    answer = guard(host.port, hook)
    assert set(answer) == members and "Alert rule is firing for agent_id s 1&é" in str(answer)
    assert guard(host.port, hook | {"session_id": "s2"}) == ""
    host.drain()
    assert host.read_json("events.jsonl")[0]["service"] == service
    assert "PELICAN" not in host.read("events.jsonl")


def test_a_budget_blocks_prompts_and_sub_agents_but_no_stop_hook(host):
    host.configure("[plugin budget]\nlimit = 1\nby = run").start()
    assert guard(host.port, PROMPT) == ""
    host.post([call(agent_id=PROMPT["session_id"], cost_usd=1)])
    answer = guard(host.port, PROMPT)
    assert answer["decision"] == "block" and "has spent $1.00 of $1.00" in answer["reason"]
    assert guard(host.port, CLAUDE | {"agent_id": "sub"})["continue"] is False
    assert guard(host.port, PROMPT | {"hook_event_name": "Stop"}) == ""


def test_codex_asks_under_the_service_of_its_session_file(host):
    host.configure("[plugin budget]\nlimit = 1\nby = service").start()
    host.post([call(service="codex_exec", cost_usd=1)])
    path = host.folder / "rollout.jsonl"
    hook = CODEX | {"transcript_path": str(path)}
    assert guard(host.port, hook) == ""
    for text in ["", "{cut", "[]\n", '{"payload": 1}\n']:
        path.write_text(text)
        assert guard(host.port, hook) == ""
    path.write_text('{"type": "session_meta", "payload": {"originator": "codex_exec"}}\n{}\n')
    assert "codex_exec has spent $1.00" in str(guard(host.port, hook))


def test_the_token_and_labels_are_sent_and_no_proxy_is_used(host, dead):
    token = "0123456789abcdef0123"
    host.configure("[plugin budget]\nlimit = 1\nby = labels.team", f"token = {token}").start()
    host.post(
        [call(labels={"team": "a"}, cost_usd=1)], headers={"Authorization": f"Bearer {token}"}
    )
    assert "SIGNALBUS_TOKEN" in guard(host.port, CLAUDE)["systemMessage"]
    variables = {"SIGNALBUS_TOKEN": token, "http_proxy": url(dead.getsockname()[1])}
    assert guard(host.port, CLAUDE, SIGNALBUS_LABELS="team=b", **variables) == ""
    assert "stopReason" in guard(host.port, CLAUDE, SIGNALBUS_LABELS="x=1, team=a", **variables)


def test_a_daemon_with_nothing_to_refuse_allows_a_large_input(host):
    assert guard(host.start().port, CLAUDE | {"tool_input": {"text": "x" * 20_000_000}}) == ""


@pytest.mark.parametrize("hangs", [False, True])
def test_without_an_answer(dead, hangs):
    port = dead.getsockname()[1]
    if hangs:
        dead.listen()
    (warning,) = guard(port, CLAUDE, "--timeout=100ms").values()
    assert warning.startswith("signalbus is not guarding this session: cannot reach")
    assert guard(port, CLAUDE, "--timeout=100ms", "--if-unreachable=deny")["continue"] is False


@pytest.mark.parametrize(
    ("hook", "options", "cause"),
    [
        ("", [], "on stdin"),
        ('{"tool_input":"PELICAN', [], "on stdin"),
        ([], [], "no session_id"),
        (CLAUDE, ["--nonsense"], "--nonsense"),
        (CLAUDE, ["--timeout=soon"], "--timeout: expected"),
        (CLAUDE, ["--if-unreachable=maybe"], "allow or deny"),
    ],
)
def test_a_mistake_is_shown_and_blocks_nothing(dead, hook, options, cause):
    complaint = guard(dead.getsockname()[1], hook, *options, status=1)
    assert cause in complaint and "PELICAN" not in complaint


def test_one_call_stops_any_python_loop(host):
    configure(host, LOOPS, ARCHIVE).start()
    client = Client(url(host.port), exit_timeout=0)
    for order in ({"a": "PELICAN", "b": 1}, {"b": 1, "a": "PELICAN"}) * 2:
        client.guard("r1", tool_name="read", input=order, agent_name="support", timeout=30)
    with pytest.raises(Stopped, match="firing for agent_id r1, tool_name read"):
        asyncio.run(client.guard_async("r1", tool_name="read", input=order, timeout=30))
    client.guard("r2", timeout=30)
    host.drain()
    assert "PELICAN" not in host.read("events.jsonl")


def test_python_goes_on_without_the_daemon_and_says_so_once(dead, caplog):
    client = Client(url(dead.getsockname()[1]), exit_timeout=0)
    client.guard("r1")
    client.guard("r1")
    assert caplog.text.count("going on unguarded") == 1
    with pytest.raises(Stopped, match="cannot reach"):
        client.guard("r1", if_unreachable="deny")


@pytest.mark.parametrize("streams", [False, True])
def test_a_looping_lauren_ai_agent_is_stopped(host, caplog, streams):
    import lauren_ai
    from lauren_ai import CompletionChunk, TokenUsage
    from lauren_ai._transport import ToolCallDelta
    from lauren_ai.testing import TestClient

    runs, ends = [], []

    @lauren_ai.tool()
    async def find(order: str) -> str:
        """Looks an order up."""
        runs.append(order)
        return "not yet"

    @lauren_ai.agent(name="support", model="claude-opus-4-6", max_turns=20)
    @lauren_ai.use_tools(find)
    class Support:
        pass

    bus = lauren_ai.SignalBus()

    @bus.on(lauren_ai.AgentRunComplete)
    async def note_end(event):
        ends.append(event.stop_reason)

    tester = TestClient(Support(), signals=bus)
    for n in range(20):
        end = {"stop_reason": "tool_use", "usage": TokenUsage(10, 10)}
        if streams:
            delta = ToolCallDelta(f"t{n}", "find", '{"order":"A"}')
            tester.mock.queue_stream(
                [CompletionChunk(tool_call_delta=delta), CompletionChunk(**end)]
            )
        else:
            calls = [lauren_ai.ToolCall(f"t{n}", "find", {"order": "A"})]
            tester.mock.queue_response(lauren_ai.Completion(f"m{n}", "m", "", calls, **end))
    configure(host, LOOPS).start()
    client = Client(url(host.port)).forward(bus).guard_runner(tester._runner, timeout=30)

    async def stream():
        async for _ in await tester._runner.run_stream(Support(), "Where is A?"):
            pass

    asyncio.run(stream() if streams else tester.run_async("Where is A?"))
    assert client.flush(30)
    assert (len(runs), ends) == (5, ["budget_exceeded"]) and "Alert rule is firing" in caplog.text
