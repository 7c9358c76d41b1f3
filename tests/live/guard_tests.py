"""The real coding CLIs in a loop, with the recipes of docs/guard.md. run-clis starts these."""

import contextlib
import json
import os
import re
from types import SimpleNamespace

import pytest
from cli_runs import SESSION, prompt, run
from cli_server import SECRET, cli_server
from harness import BUILD, ROOT, Host

PAGE = (ROOT / "docs/guard.md").read_text()
ARCHIVE = "[plugin jsonl]\nfile = events.jsonl\n"
TRIES = 8


def block(language, title=""):
    return re.search(f"{title}.*?```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def save(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)


def claude_code(home, url):
    save(home / ".claude/settings.json", block("json", "## Claude Code"))
    command = ["claude", "--model", "claude-sonnet-4-6", "--output-format=stream-json", "--verbose"]
    return SimpleNamespace(
        step=("Read", {"file_path": str(home / "work/notes.txt")}),
        env={"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"},
        first=[*command, "--session-id", SESSION, "-p"],
        again=[*command, "--resume", SESSION, "-p"],
        model_calls=5,
    )


def codex(home, url):
    save(home / ".codex/hooks.json", block("json", "## Codex"))
    save(
        home / ".codex/config.toml",
        'model = "gpt-5.4"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
        f'name = "OpenAI"\nbase_url = "{url}/v1"\nenv_key = "OPENAI_API_KEY"\n',
    )
    # There is nobody to answer /hooks.
    command = ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
    return SimpleNamespace(
        step=("exec_command", {"cmd": f"cat notes.txt # {SECRET}"}),
        env={"OPENAI_API_KEY": "none"},
        first=command,
        again=[*command, "resume", "--last"],
        model_calls=TRIES + 1,
    )


def gemini_cli(home, url):
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    settings["model"] = {"disableLoopDetection": True}
    settings |= json.loads(block("json", "## Gemini CLI"))
    save(home / ".gemini/settings.json", json.dumps(settings))
    command = ["gemini", "--skip-trust", "-m", "gemini-2.5-pro"]
    return SimpleNamespace(
        step=("read_file", {"file_path": "notes.txt"}),
        env={"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"},
        first=[*command, "-p"],
        again=[*command, "--resume", "latest", "-p"],
        model_calls=5,
    )


@pytest.fixture(params=[claude_code, codex, gemini_cli])
def cli(request, tmp_path, monkeypatch):
    """A CLI whose model asks for the same tool again and again."""
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    home = tmp_path / "home"
    home.mkdir()
    with cli_server({}) as server:
        cli = request.param(home, server.url)
        server.tasks["loop"] = [cli.step] * TRIES

        def say(command, task):
            done = run(home, [*command, prompt(task)], cli.env)
            return done.stdout + done.stderr, sum(call["task"] == task for call in server.calls)

        cli.say = say
        yield cli


def test_a_looping_session_is_stopped(cli, tmp_path):
    with contextlib.closing(Host(tmp_path / "host")) as host:
        host.configure(block("ini") + ARCHIVE, http="127.0.0.1:4318").start()
        output, calls = cli.say(cli.first, "loop")
        assert calls == cli.model_calls, output
        assert "Stopped by signalbus: Alert loops is firing" in output
        output, calls = cli.say(cli.again, "more")
        assert calls == 0, output
        host.drain()
        assert [event["type"] for event in host.read_json("events.jsonl")].count("AlertFired") == 1
        assert not re.search(f"{SECRET}|notes", host.read("events.jsonl"))


def test_a_sub_agent_is_stopped_under_the_id_of_its_session_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    helper = {"description": "x", "prompt": prompt("sub"), "subagent_type": "general-purpose"}
    agent = ("Agent", helper | {"run_in_background": False})
    with (
        cli_server({"main": [agent]}) as server,
        contextlib.closing(Host(tmp_path / "host")) as host,
    ):
        host.configure(block("ini") + ARCHIVE, http="127.0.0.1:4318").start()
        cli = claude_code(tmp_path, server.url)
        server.tasks["sub"] = [cli.step] * TRIES
        run(tmp_path, [*cli.first, prompt("main")], cli.env)
        assert sum(call["task"] == "sub" for call in server.calls) == cli.model_calls
        host.command("emit", tmp_path / ".claude/projects")
        host.drain()
        events = host.read_json("events.jsonl")
    (stopped,) = (event["by"]["agent_id"] for event in events if event["type"] == "AlertFired")
    assert {event["agent_id"] for event in events if event.get("parent_agent_id")} == {stopped}


def test_a_session_goes_on_without_the_daemon(cli):
    output, calls = cli.say(cli.first, "loop")
    assert calls == TRIES + 1 and "Stopped by signalbus" not in output
