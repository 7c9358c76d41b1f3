"""Takes each coding CLI through a session with tools and a sub-agent, then resumes it.

Telemetry is turned on by the recipes of docs/coding-clis.md, as written. Each function takes an
empty home folder, and returns the scripted server, which knows the calls that were really made.
"""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

from cli_server import SECRET, cli_server

DOCS = Path(__file__).resolve().parents[2] / "docs/coding-clis.md"
SESSION = "11111111-2222-4333-8444-555555555555"


def recipe(language):
    otlp = DOCS.read_text().rpartition("## By OTLP")[2]
    return re.search(f"```{language}\n(.*?)```", otlp, re.DOTALL)[1]


def prompt(task):
    return f"{SECRET} task:{task}"


def run(home, command, env, exports=""):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "start it by tests/live/run-clis"
    work = home / "work"
    work.mkdir(exist_ok=True)
    (work / "notes.txt").write_text(f"{SECRET} notes\n")
    done = subprocess.run(
        ["sh", "-c", exports + 'exec "$@"', "sh", *command],
        env={"PATH": os.environ["PATH"], "HOME": str(home), **env},
        cwd=work,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def claude_code(home):
    read = ("Read", {"file_path": str(home / "work/notes.txt")})
    missing = ("Read", {"file_path": str(home / f"work/{SECRET}.txt")})
    helper = {"description": SECRET, "prompt": prompt("sub"), "subagent_type": "general-purpose"}
    agent = ("Agent", {**helper, "model": "haiku", "run_in_background": False})
    with cli_server({"main": [read, missing, agent], "sub": [read]}) as server:
        env = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "none"}
        for arguments in (
            [prompt("main"), "--session-id", SESSION],
            [prompt("resumed"), "--resume", SESSION],
            [prompt("forked"), "--resume", SESSION, "--fork-session"],
            ["/compact", "--resume", SESSION],
            [prompt("compacted"), "--resume", SESSION],
        ):
            command = ["claude", "--model", "claude-sonnet-4-6", "-p", *arguments]
            run(home, command, env, recipe("sh"))
    return server


def codex(home):
    read = ("exec_command", {"cmd": "cat notes.txt"})
    missing = ("exec_command", {"cmd": f"cat {SECRET}.txt"})
    spawn = ("multi_agent_v1.spawn_agent", {"message": prompt("sub"), "fork_context": True})
    wait = ("exec_command", {"cmd": "sleep 3"})
    with cli_server({"main": [read, missing, spawn, wait], "sub": [read]}) as server:
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(
            'model = "gpt-5.4"\nmodel_provider = "scripted"\n[model_providers.scripted]\n'
            f'name = "OpenAI"\nbase_url = "{server.url}/v1"\nenv_key = "OPENAI_API_KEY"\n'
            + recipe("toml")
        )
        env = {"OPENAI_API_KEY": "none"}
        command = ["codex", "exec", "--skip-git-repo-check"]
        first = run(home, [*command, prompt("main")], env)
        session = re.search(r"session id: (\S+)", first.stderr)[1]
        for arguments in (
            ["-m", "gpt-5.4-mini", "resume", session, prompt("resumed")],
            ["-c", "service_tier=fast", "fork", session, prompt("forked")],
            ["-c", "model_auto_compact_token_limit=100", "resume", session, prompt("compacted")],
        ):
            run(home, [*command, *arguments], env)
    return server


def gemini_cli(home):
    read = ("read_file", {"file_path": "notes.txt"})
    missing = ("read_file", {"file_path": f"{SECRET}.txt"})
    agent = ("invoke_agent", {"agent_name": "generalist", "prompt": prompt("sub")})
    finish = ("complete_task", {"result": {"response": SECRET}})
    with cli_server({"main": [read, missing, agent], "sub": [read, finish]}) as server:
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        (home / ".gemini").mkdir()
        (home / ".gemini/settings.json").write_text(
            json.dumps(settings | json.loads(recipe("json")))
        )
        env = {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_API_KEY": "none"}
        command = ["gemini", "--skip-trust", "-m", "gemini-2.5-pro"]
        run(home, [*command, "-p", prompt("main")], env)
        run(home, [*command, "--resume", "latest", "-p", prompt("resumed")], env)
    return server


CLIS = {"claude-code": claude_code, "codex": codex, "gemini-cli": gemini_cli}
FOLDERS = {
    "claude-code": ".claude/projects",
    "codex": ".codex/sessions",
    "gemini-cli": ".gemini/tmp",
}
