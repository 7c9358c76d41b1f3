"""A scripted stand-in on loopback for OpenAI's, Anthropic's and Google's APIs.

It asks once for the tool get_weather, if that is on offer, and then answers. Each reply has
counts of its own, and the server keeps a list of what it billed.
"""

import contextlib
import json
import re
import threading
import time
import uuid
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from model_replies import ANSWER, anthropic_reply, chat_reply, gemini_reply, responses_reply

# Dollars for a million tokens of input, cache reads, cache writes and output.
RATES = {
    "gpt-5-mini": ("0.25", "0.025", "0", "2"),
    "claude-sonnet-4-6": ("3", "0.3", "3.75", "15"),
    "gemini-2.5-flash": ("0.3", "0.03", "0", "2.5"),
}
BILLING = threading.Lock()
COUNTS = ("input", "cache_read", "cache_write", "output")
APIS = {
    "/chat/completions": chat_reply,
    "/responses": responses_reply,
    "/messages": anthropic_reply,
    "enerateContent": gemini_reply,
}


def bill(model, number):
    call = {
        "model": model,
        "input": 1000 + 10 * number,
        "cache_read": 2000 + 100 * number,
        "cache_write": 300 if model.startswith("claude") else 0,
        "output": 100 + number,
        "reasoning": 0 if model.startswith("claude") else 40,
    }
    cost = sum(
        call[count] * Decimal(rate) for count, rate in zip(COUNTS, RATES[model], strict=True)
    )
    return {**call, "cost_usd": str(cost / 10**6)}


def choose_tool(request, is_first):
    """The name and arguments of the tool to ask for, or None."""
    # A tool of an MCP server has that server's name in front.
    offered = re.search(r"(mcp__\w+__)?get_weather", json.dumps(request.get("tools", [])))
    if is_first and offered:
        return offered[0], {"city": "Oslo"}
    # Some frameworks take the answer itself through a tool.
    for tool in request.get("tools") or []:
        function = tool.get("function", tool)
        if function.get("name", "").lower() in ("final_answer", "answer"):
            return function["name"], dict.fromkeys(function["parameters"]["properties"], ANSWER)
    return None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        make_reply = next((make for path, make in APIS.items() if path in self.path), None)
        if not make_reply:
            self.reply(404, {"error": {"message": "no such API"}})
            return
        request, calls = json.loads(body), self.server.calls
        if calls and self.server.refuses_to_answer:
            self.reply(400, {"error": {"message": "no answers about Oslo", "type": "refused"}})
            return
        model = next(name for name in RATES if name in request.get("model", self.path))
        tool = choose_tool(request, is_first=not calls)
        with BILLING:
            call = bill(model, len(calls) + 1)
            calls.append(call)
        whole, stream = make_reply(uuid.uuid4().hex[:24], call, tool, self.server.answer)
        time.sleep(0.02)
        if request.get("stream") or "streamGenerate" in self.path:
            self.stream(stream)
        else:
            self.reply(200, whole)

    def reply(self, status, body):
        self.send(status, "application/json", json.dumps(body))

    def stream(self, events):
        text = ""
        for event in events:
            if "type" in event:
                text += f"event: {event['type']}\n"
            text += f"data: {json.dumps(event)}\n\n"
        self.send(200, "text/event-stream", text + "data: [DONE]\n\n" * ("/chat/" in self.path))

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text)))
        request_id = f"req_{uuid.uuid4().hex[:24]}"
        for header in ("request-id", "x-request-id"):
            self.send_header(header, request_id)
        self.end_headers()
        self.wfile.write(text.encode())


@contextlib.contextmanager
def serving(handler, **state):
    """Gives a server with its `url`, and with `state` as more attributes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(state, url=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def model_server(refuses_to_answer=False, answer=ANSWER):
    return serving(Handler, calls=[], refuses_to_answer=refuses_to_answer, answer=answer)


def client_settings(server):
    """The environment that points each vendor's client at the server."""
    return {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_API_BASE": f"{server.url}/v1",
        "ANTHROPIC_BASE_URL": server.url,
        "GOOGLE_GEMINI_BASE_URL": server.url,
        **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"], "none"),
    }
