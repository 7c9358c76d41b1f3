"""A scripted stand-in for the three APIs that the coding CLIs call, which also keeps their OTLP.

A prompt names a task, as in "task:main". Each request for that task gets its next step, which is a
tool to call; after the last it gets an answer. Every reply has counts of its own.
"""

import contextlib
import gzip
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# In every prompt, reply and tool text, so that a test can look for leaks.
SECRET = "PELICAN"
ANSWER = f"{SECRET} is the answer."
COMPACT = "compact"


def user_texts(messages):
    for message in messages:
        content = message.get("content") or message.get("parts") or []
        if message.get("role") == "user" or message.get("type") == "agent_message":
            parts = [{"text": content}] if isinstance(content, str) else content
            yield from (part.get("text", "") for part in parts)


def anthropic_stream(number, call, step):
    usage = {
        "input_tokens": call["input"],
        "cache_read_input_tokens": call["cache_read"],
        "cache_creation_input_tokens": call["cache_write"],
        "cache_creation": {
            "ephemeral_5m_input_tokens": call["cache_write"],
            "ephemeral_1h_input_tokens": 0,
        },
        "output_tokens": 1,
        "service_tier": "standard",
    }
    message = {"id": f"msg_{number:04}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": call["model"], "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER})]
    if step:
        tool = {"type": "tool_use", "id": f"toolu_{number:04}", "name": step[0], "input": {}}
        blocks.append((tool, {"type": "input_json_delta", "partial_json": json.dumps(step[1])}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    end = {"stop_reason": "tool_use" if step else "end_turn"}
    yield {"type": "message_delta", "delta": end, "usage": {"output_tokens": call["output"]}}
    yield {"type": "message_stop"}


def openai_stream(number, call, step):
    text = [{"type": "output_text", "text": ANSWER}]
    item = {"type": "message", "id": f"msg_{number:04}", "role": "assistant", "content": text}
    if step == COMPACT:
        item = {"type": "compaction", "encrypted_content": SECRET}
    elif step:
        namespace, _, name = step[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{number:04}", "name": name}
        item |= {"arguments": json.dumps(step[1])} | ({"namespace": namespace} if namespace else {})
    prompt = call["input"] + call["cache_read"]
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": call["cache_read"]},
        "output_tokens": call["output"],
        "output_tokens_details": {"reasoning_tokens": 40},
        "total_tokens": prompt + call["output"],
    }
    response = {"id": f"resp_{number:04}", "model": call["model"]}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def gemini_stream(number, call, step):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": ANSWER}
    prompt = call["input"] + call["cache_read"]
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": prompt,
            "cachedContentTokenCount": call["cache_read"],
            "candidatesTokenCount": call["output"] - 40,
            "thoughtsTokenCount": 40,
            "totalTokenCount": prompt + call["output"],
        },
        "modelVersion": call["model"],
        "responseId": f"response-{number:04}",
    }


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.reply(404, "application/json", b"{}")

    def do_POST(self):
        body = self.read_body()
        path = self.path.partition("?")[0]
        if path in ("/v1/logs", "/v1/traces", "/v1/metrics"):
            kind = self.headers["Content-Type"]
            self.server.exports.append((path, kind, body))
            self.reply(200, kind, b"{}" if "json" in kind else b"")
        elif path.endswith("/messages"):
            self.answer(anthropic_stream, json.loads(body), "messages", cache_write=300)
        elif path.endswith("/responses"):
            self.answer(openai_stream, json.loads(body), "input")
        elif match := re.search(r"models/(.*):(streamG|g)enerateContent", path):
            self.answer(gemini_stream, {**json.loads(body), "model": match[1]}, "contents")
        else:
            self.do_GET()

    def read_body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        if self.headers.get("Transfer-Encoding"):
            self.rfile.readline()
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def answer(self, stream, request, messages, cache_write=0):
        tasks = re.findall(r"task:(\w+)", " ".join(user_texts(request[messages])))
        with self.server.lock:
            steps = self.server.tasks.get(tasks[-1]) if tasks and request.get("tools") else None
            step = steps.pop(0) if steps else None
            if request[messages][-1].get("type") == "compaction_trigger":
                step = COMPACT
            number = len(self.server.calls) + 1
            call = {"model": request["model"], "input": 1000 + 10 * number}
            call |= {"cache_read": 2000 + 100 * number, "cache_write": cache_write}
            call |= {"output": 100 + number, "task": tasks[-1] if tasks else None}
            self.server.calls.append(call)
        events = list(stream(number, call, step))
        if ":generateContent" in self.path:
            self.reply(200, "application/json", json.dumps(events[0]).encode())
            return
        text = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        self.reply(200, "text/event-stream", text.encode(), f"req_{number:04}")

    def reply(self, status, kind, body, request_id=None):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if request_id:
            self.send_header("request-id", request_id)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def cli_server(tasks, port=0):
    """`tasks` gives each task's steps: a tool's name and its arguments."""
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.tasks = {name: list(steps) for name, steps in tasks.items()}
        server.calls, server.exports = [], []
        server.lock = threading.Lock()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
