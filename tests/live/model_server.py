"""A scripted stand-in for OpenAI's chat API on loopback: it asks for a tool, then answers."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "gpt-5-mini-2025-08-07"
ANSWER = "It is sunny in Oslo."
TOOL_CALL = {
    "id": "call_1",
    "type": "function",
    "function": {"name": "get_weather", "arguments": '{"city": "Oslo"}'},
}


def completion(message, reason, prompt, cached, output):
    return {
        "id": f"chatcmpl-{reason}",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": MODEL,
        "choices": [
            {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        ],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "total_tokens": prompt + output,
            "prompt_tokens_details": {"cached_tokens": cached},
        },
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if request["messages"][-1]["role"] != "tool":
            asking = {"content": None, "tool_calls": [TOOL_CALL]}
            self.reply(200, completion(asking, "tool_calls", 1200, 0, 80))
        elif self.server.refuses_to_answer:
            self.reply(400, {"error": {"message": "no answers about Oslo", "type": "refused"}})
        else:
            self.reply(200, completion({"content": ANSWER}, "stop", 1400, 1024, 50))

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


@contextlib.contextmanager
def model_server(refuses_to_answer=False):
    """Gives the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refuses_to_answer = refuses_to_answer
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
