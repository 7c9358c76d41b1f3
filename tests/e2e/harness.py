"""Runs the real binary in a scratch folder. SIGNALBUS_BUILD names the build to test."""

import contextlib
import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIGNALBUS_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "signalbus"
# Test plugins crash on purpose, and should do so as they would in production.
CRASH_PLAINLY = "handle_segv=0:handle_sigbus=0:"
SANITIZER_REPORTS = ("Sanitizer", "runtime error:", "-CRITICAL", "GLib-WARNING")
PORT_HOLDERS = []


def call(**fields):
    return {"type": "ModelCallComplete", "model": "test-model", "cost_usd": 0.001, **fields}


def lines(events):
    """Events as JSON Lines; text and bytes pass through."""
    if isinstance(events, bytes):
        return events
    if isinstance(events, str):
        return events.encode()
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def parse_lines(text, **options):
    """The whole lines of a file that may still be growing."""
    return [json.loads(line, **options) for line in text.split("\n")[:-1]]


def wait_for(condition, seconds=20):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out waiting"
        time.sleep(0.01)
    return value


def free_port():
    """A port that no other test is given, even while its server is down.

    A socket stays bound to it, which a server that sets SO_REUSEADDR does not notice.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    PORT_HOLDERS.append(holder)
    if len(PORT_HOLDERS) > 64:
        PORT_HOLDERS.pop(0).close()
    return holder.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def compile_plugin(source, output, *flags, headers=ROOT / "plugin-api"):
    command = ["cc", "-shared", "-fPIC", "-I", headers, *flags, "-o", output, source]
    subprocess.run(command, check=True)
    return output


def make_certificate(folder):
    """Writes cert.pem and key.pem for localhost, and returns the first."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command += " -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    command += " -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return (folder / "cert.pem").read_bytes()


def generated(count, seed=1):
    """Realistic events, as JSON Lines."""
    command = [sys.executable, ROOT / "tests/bench/gen_events.py", str(count), str(seed)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def assert_sane(stderr):
    assert not any(report in stderr for report in SANITIZER_REPORTS), stderr


class Host:
    """One config with its folder, and at most one daemon."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.ini = self.folder / "signalbus.ini"
        self.port = free_port()
        self.env = {
            **os.environ,
            "G_SLICE": "always-malloc",
            "ASAN_OPTIONS": CRASH_PLAINLY + os.environ.get("ASAN_OPTIONS", ""),
            "TSAN_OPTIONS": CRASH_PLAINLY + "atexit_sleep_ms=0",
        }
        self.process = None
        self.configure("")

    def configure(self, sections, host="", http=None):
        """Writes the config: `sections`, after a [host] with the lines of `host`."""
        address = http or f"127.0.0.1:{self.port}"
        self.ini.write_text(
            f"[host]\nstate_dir = state\nhttp = {address}\n"
            f"{textwrap.dedent(host)}\n{textwrap.dedent(sections)}"
        )
        return self

    def command_line(self, name):
        return [BINARY, name, "-c", self.ini]

    def command(self, name, *arguments, stdin=b"", status=0, timeout=120):
        """Runs a command on this config, and checks its exit status unless that is None."""
        done = subprocess.run(
            [*self.command_line(name), *map(str, arguments)],
            input=lines(stdin),
            capture_output=True,
            cwd=self.folder,
            env=self.env,
            timeout=timeout,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode(errors="replace")
        assert_sane(done.stderr)
        assert status is None or done.returncode == status, done.stderr
        return done

    def run(self, events, status=0):
        return self.command("run", stdin=events, status=status)

    def read(self, name):
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    def read_json(self, name, **options):
        return parse_lines(self.read(name), **options)

    def probed(self, name):
        """The ids in the file of a probe plugin."""
        return [line.split()[3] for line in self.read(name).split("\n")[:-1]]

    def start(self, **popen_options):
        """Starts the daemon, whose stdout and stderr go to files of those names."""
        ready = self.read("stderr").count("ready; HTTP")
        with open(self.folder / "stdout", "ab") as out, open(self.folder / "stderr", "ab") as err:
            self.process = subprocess.Popen(
                self.command_line("serve"),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=self.folder,
                env=self.env,
                **popen_options,
            )

        def is_ready():
            assert self.process.poll() is None, self.read("stderr")
            return self.read("stderr").count("ready; HTTP") > ready

        wait_for(is_ready, 60)
        return self

    def stop(self, how=signal.SIGTERM):
        """Ends the daemon, and returns its exit status."""
        self.process.send_signal(how)
        status = self.process.wait(60)
        self.process = None
        return status

    def kill(self):
        self.stop(signal.SIGKILL)

    def close(self):
        if self.process:
            self.stop()
        assert_sane(self.read("stderr"))

    def request(self, method, path, body=None, headers=None):
        """Returns the reply's status and body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        with contextlib.closing(connection):
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read()

    def post(self, events, status=200, headers=None):
        got, body = self.request("POST", "/v1/events", lines(events), headers)
        assert got == status, body
        return json.loads(body)

    def status(self):
        return json.loads(self.command("status", "--json", status=None).stdout)

    def plugin(self, name):
        return next(plugin for plugin in self.status()["plugins"] if plugin["name"] == name)

    def drain(self, *names):
        """Waits until these plugins, or all, have committed every event."""

        def is_drained():
            plugins = self.status()["plugins"]
            return all(p["backlog"] == 0 for p in plugins if p["name"] in names or not names)

        wait_for(is_drained, 120)
