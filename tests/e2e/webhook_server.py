"""A loopback HTTP server that records requests and answers from a script.

with WebhookServer(503, Reply(429, {"Retry-After": "1"})) as server:
    ...  # post to server.url; once the script is used up, server.default answers
    server.wait(3)
    assert server.delivered == [{"text": "hello"}]
"""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ssl import SSLContext

from harness import wait_for


@dataclass
class Reply:
    status: int = 200  # 0 closes the connection without an answer.
    headers: dict = field(default_factory=dict)
    body: bytes = b"ok"
    delay: float = 0


HANG_UP = Reply(0)
STALL = Reply(0, delay=3600)


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    time: float
    status: int = 0

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def key(self):
        return self.headers["Idempotency-Key"]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError("the request was cut short")
        reply = self.server.take(Request(self.path, self.headers, body, time.monotonic()))
        self.server.closing.wait(reply.delay)
        if not reply.status:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


class WebhookServer(ThreadingHTTPServer):
    """Each step of the script, and `default`, is a status, a Reply, or a function from a
    Request to either."""

    def __init__(
        self, *script: object, default: object = 200, tls: SSLContext | None = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/hook"
        self.script, self.default = list(script), default
        self.requests: list[Request] = []
        self.closing = threading.Event()
        self.lock = threading.Lock()

    def __enter__(self) -> "WebhookServer":
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients time out and are killed on purpose."""

    def take(self, request):
        with self.lock:
            step = self.script.pop(0) if self.script else self.default
            step = step(request) if callable(step) else step
            reply = step if isinstance(step, Reply) else Reply(step)
            request.status = reply.status
            self.requests.append(request)
        return reply

    def wait(self, count):
        """Returns the requests once there are at least this many."""
        wait_for(lambda: len(self.requests) >= count)
        return list(self.requests)

    @property
    def delivered(self):
        """The parsed bodies of the requests that were answered with success."""
        return [request.json for request in self.requests if 200 <= request.status < 300]
