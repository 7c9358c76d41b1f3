"""Real NATS servers on loopback, and just enough of a client to look inside them."""

import contextlib
import json
import shutil
import socket
import subprocess
from pathlib import Path

from harness import free_port, wait_for

# Debian puts it where an ordinary user's PATH does not look.
PROGRAM = shutil.which("nats-server") or "/usr/sbin/nats-server"


class Node:
    """One server. It is stopped when its `with` ends."""

    def __init__(self, folder, settings=""):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self.settings = settings
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()

    def start(self):
        (self.folder / "nats.conf").write_text(
            f"listen: 127.0.0.1:{self.port}\nserver_name: {self.folder.name}\n"
            f"jetstream {{ store_dir: store }}\n{self.settings}\n"
        )
        log = self.folder / "log"
        with open(log, "wb") as out:
            self.process = subprocess.Popen(
                [PROGRAM, "-c", "nats.conf"], cwd=self.folder, stdout=out, stderr=out
            )

        def is_ready():
            assert self.process.poll() is None, log.read_text()
            return "Server is ready" in log.read_text()

        wait_for(is_ready)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def lose_data(self):
        self.kill()
        shutil.rmtree(self.folder / "store")
        self.start()

    def request(self, subject, body=b""):
        """Returns the JSON answer, or an empty one if none comes."""
        with (
            socket.create_connection(("127.0.0.1", self.port), timeout=2) as connection,
            connection.makefile("rb") as answers,
            contextlib.suppress(TimeoutError),
        ):
            inbox = f"_INBOX.test{connection.getsockname()[1]}"
            head = f'CONNECT {{"verbose":false}}\r\nSUB {inbox} 1\r\n'
            head += f"PUB {subject} {inbox} {len(body)}\r\n"
            connection.sendall(head.encode() + body + b"\r\n")
            for line in answers:
                if line.startswith(b"MSG "):
                    return json.loads(answers.read(int(line.split()[-1])))
        return {}

    def publish(self, messages):
        """Sends pairs of subject and body without waiting for each to be stored."""
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            frames = [
                b"PUB %b %d\r\n%b\r\n" % (to.encode(), len(body), body) for to, body in messages
            ]
            connection.sendall(b'CONNECT {"verbose":false}\r\n' + b"".join(frames) + b"PING\r\n")
            with connection.makefile("rb") as answers:
                assert b"PONG\r\n" in answers

    def stream(self, name="signalbus"):
        return self.request(f"$JS.API.STREAM.INFO.{name}")

    def messages(self):
        """How many the stream holds; None if there is no answer."""
        return self.stream().get("state", {}).get("messages")

    def add_stream(self, **config):
        body = json.dumps({"name": "signalbus", **config}).encode()
        assert "config" in self.request("$JS.API.STREAM.CREATE.signalbus", body)

    def section(self, plugin, name=None, **options):
        """The INI section of a nats-in or a nats-out on this server."""
        options = {"use": plugin, "servers": self.url, **options}
        keys = "".join(f"{key} = {value}\n" for key, value in options.items())
        return f"[plugin {name or plugin}]\n{keys}"


@contextlib.contextmanager
def cluster(folder, size=3):
    """Yields the running nodes of one cluster."""
    ports = [free_port() for _ in range(size)]
    routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports)
    with contextlib.ExitStack() as stack:
        nodes = []
        for number, port in enumerate(ports):
            settings = f"cluster {{ name: test, listen: 127.0.0.1:{port}, routes: [{routes}] }}"
            nodes.append(stack.enter_context(Node(folder / f"node{number}", settings)).start())
        wait_for(lambda: "stream not found" in str(nodes[0].stream()), 60)
        yield nodes
