"""Runs a program of tests/live/programs, and keeps what it exports and what it was billed."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
from decimal import Decimal
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from harness import ROOT
from model_server import ANSWER, client_settings, model_server, serving
from otlp_wire import decode, encode

PROGRAMS = Path(__file__).parent / "programs"
INSTALLED = ROOT / "build/live"

# A recording has no prompt, no sentence of a vendor's, and nothing of the machine.
DROPPED = re.compile(
    r"^(input\.value|llm\.(input_m|tools|prompt)|gen_ai\.(prompt|input\.|system_i|tool\.def))"
    r"|llm_request|[.:_]input$|nputs$|^events$|stacktrace|^(host|os|process)\.(?!pid)|^code\.|^vcs\."
    r"|schema|[._]parameters$|^_llmobs$|^_dd\.tags|(device|distinct)_id$"
)
EVENT_NAME = re.compile(r"\w+\.[\w.-]+")
PROSE = re.compile(r"""(?<![\\\w])(\w+[,.:]? ){6}[^"'\\]*""")
PATH = re.compile(r"""(?<![\w/:.])/(tmp|var|home|root|usr|opt|work)/[^\s"'\\]*""")


def header(program, key, default=""):
    """What a line such as `# install: openai` at the program's head says."""
    found = re.search(rf"^(?:#|//) {key}:(.*)$", program.read_text(), re.MULTILINE)
    return found[1].strip() if found else default


class Receiver(BaseHTTPRequestHandler):
    def read_body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    def do_POST(self):
        body, signal = self.read_body(), self.path.rpartition("/")[2]
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        if signal in ("traces", "logs"):
            is_json = "json" in self.headers["Content-Type"]
            self.server.bodies.append(
                (signal, encode(json.loads(body), signal) if is_json else body)
            )
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


def run_program(program, folder):
    """Gives each export's signal and bytes, and what really happened."""
    installed = INSTALLED / program.stem
    if program.suffix == ".py":
        command = [installed / "bin/python", program]
    else:
        command = ["node", shutil.copy(program, installed)]
    answer = header(program, "answer", ANSWER).replace("\\n", "\n")
    with model_server(answer=answer) as models, serving(Receiver, bodies=[]) as receiver:
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "PYTHONPYCACHEPREFIX": str(INSTALLED / "bytecode"),
            "OTEL_EXPORTER_OTLP_ENDPOINT": receiver.url,
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_SERVICE_NAME": "support",
            **client_settings(models),
        }
        subprocess.run(command, env=settings, cwd=folder, timeout=400, check=True)
    calls, lacks = models.calls, header(program, "lacks").replace(" ", "_")
    return receiver.bodies, {
        "calls": calls,
        "runs": [{"agent": name} for name in shlex.split(header(program, "runs", "forecaster"))],
        "tools": [{"tool": name} for name in header(program, "tools", "get_weather").split()],
        "total": {"cost_usd": str(sum(Decimal(call["cost_usd"]) for call in calls))},
        "observable": {lacks: False} if lacks else {},
        **({"cost_note": note} if (note := header(program, "note")) else {}),
    }


def is_name(body):
    return EVENT_NAME.fullmatch(body.get("stringValue", ""))


def scrub(value):
    if isinstance(value, str):
        return PROSE.sub("[cut]", PATH.sub("/path", value))
    if isinstance(value, list):
        return [scrub(item) for item in value if not DROPPED.search(item.get("key", ""))]
    if isinstance(value, dict):
        return {key: scrub(item) for key, item in value.items() if key != "body" or is_name(item)}
    return value


def releases(program):
    installed = INSTALLED / program.stem
    words = [word for word in header(program, "install").split() if not word.startswith("-")]
    names = [re.sub(r"\[.*|(?<=.)[@<>].*", "", word) for word in words]
    for name in names:
        if program.suffix == ".py":
            pattern = f"lib/*/site-packages/{name.replace('-', '_')}-*.dist-info"
            yield f"{name} {next(installed.glob(pattern)).stem.rpartition('-')[2]}\n"
        else:
            package = json.loads((installed / "node_modules" / name / "package.json").read_text())
            yield f"{name} {package['version']}\n"


def save(folder, program, bodies, truth):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, (signal, body) in enumerate(bodies, 1):
        clean = encode(scrub(decode(body, signal)), signal)
        (folder / f"{number:02}-{signal}.pb.gz").write_bytes(gzip.compress(clean, mtime=0))
    (folder / "truth.json").write_text(json.dumps(truth, indent=1) + "\n")
    (folder / "VERSION").write_text("".join(releases(program)))
