"""Records a run of each coding CLI for tests/e2e/test_sessions.py: its session files, its OTLP
and the calls that it made. Prose, the vendor's prompts included, and this machine's paths are cut.
"""

import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import otlp_wire
from cli_runs import CLIS, FOLDERS
from cli_server import SECRET, cli_server

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini-cli": "gemini"}
BULK = {"shape", "tools", "toolSchemas", "input_schema", "parameters"}
OF_THE_MACHINE = ("host.", "os.", "process.")


def cut(value, home):
    if isinstance(value, dict):
        return {key: SECRET if key in BULK else cut(item, home) for key, item in value.items()}
    if isinstance(value, list):
        keys = (str(item.get("key")) if isinstance(item, dict) else "" for item in value)
        pairs = zip(keys, value, strict=True)
        return [cut(item, home) for key, item in pairs if not key.startswith(OF_THE_MACHINE)]
    if not isinstance(value, str):
        return value
    if len(value.split()) > 1 or len(value) > 200:
        return f"{SECRET} text"
    slug = re.sub(r"\W|_", "-", str(home))
    return value.replace(str(home), "/home/user").replace(slug, "-home-user")


def as_lines(records, home):
    return "".join(json.dumps(cut(item, home), separators=(",", ":")) + "\n" for item in records)


def save(name, home, calls, exports, version, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for path in (home / FOLDERS[name]).rglob("*.json*"):
        copy = folder / "files" / cut(str(path.relative_to(home / FOLDERS[name])), home)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".json":
            copy.write_text(json.dumps(cut(json.loads(path.read_text()), home), indent=2))
        else:
            copy.write_text(as_lines(map(json.loads, path.read_bytes().splitlines()), home))
    requests = [
        json.loads(body) if "json" in kind else otlp_wire.decode(body, path.rpartition("/")[2])
        for path, kind, body in exports
        if path != "/v1/metrics"
    ]
    otlp = as_lines(requests, home).encode()
    (folder / "otlp.jsonl.gz").write_bytes(gzip.compress(otlp, mtime=0))
    (folder / "calls.jsonl").write_text(as_lines(calls, home))
    (folder / "VERSION").write_text(version)


def record(name, folder):
    with tempfile.TemporaryDirectory(prefix="home") as parent, cli_server({}, 4318) as collector:
        home = Path(parent) / "user"
        home.mkdir()
        calls = CLIS[name](home).calls
        command = ["env", f"HOME={home}", PROGRAMS[name], "--version"]
        version = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        save(name, home, calls, collector.exports, version, folder)


if __name__ == "__main__":
    for cli in CLIS:
        record(cli, Path(sys.argv[1]) / cli)
