"""A gigabyte of the coding CLIs' session files, beside jq picking out their usage."""

import json
import random
import resource
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID

from harness import BINARY
from measure import Bench, seconds

Record = dict[str, Any]

BYTES_PER_EVENT = 1000  # So the default of a million events makes a gigabyte.
LEDGER = "[plugin ledger]\nfile = ledger.db"
DEFAULT = "[plugin cost-logger]"
JQ = "(.message.usage // .payload.info.last_token_usage // .tokens // empty) | [.[] | numbers]"
CODE = '    if (name == "café") {\n\treturn lookup(table, "key\\n", index + 1); // See above.\n}\n'


class Session:
    """Turns of a reply, a tool call and its result, whose sizes have a long tail."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.id = self.uuid()
        self.clock = 1.79e9 + 3600 * seed
        self.turns = range(self.chance.randrange(5, 300))

    def uuid(self) -> str:
        return str(UUID(int=self.chance.getrandbits(128), version=4))

    def time(self) -> str:
        self.clock += self.chance.random() * 5
        return datetime.fromtimestamp(self.clock, UTC).isoformat(timespec="milliseconds")

    def text(self, mean: int) -> str:
        return CODE * (1 + int(self.chance.lognormvariate(-1.1, 1.5) * mean) // len(CODE))

    def count(self) -> int:
        return self.chance.randrange(50, 5000)

    def claude_record(self, kind: str, message: Record, **more: Any) -> Record:
        place = {"parentUuid": self.uuid(), "isSidechain": False, "cwd": "/home/user/work"}
        place |= {"sessionId": self.id, "version": "2.1.358", "gitBranch": "main", "type": kind}
        return {**place, "message": message, **more, "uuid": self.uuid(), "timestamp": self.time()}

    def claude_code(self) -> Iterator[Record]:
        for _ in self.turns:
            name = self.uuid().replace("-", "")[:24]
            usage = {"input_tokens": 3, "cache_creation_input_tokens": self.count()}
            usage |= {"cache_read_input_tokens": 20 * self.count(), "output_tokens": self.count()}
            reply = {"id": f"msg_{name}", "role": "assistant", "model": "claude-sonnet-4-6"}
            use = {"type": "tool_use", "id": f"toolu_{name}", "name": "Read"}
            for block in {"type": "text", "text": self.text(400)}, use | {"input": {}}:
                message = {**reply, "content": [block], "stop_reason": "tool_use", "usage": usage}
                yield self.claude_record("assistant", message, requestId=f"req_{name}")
            output = self.text(3000)
            result = {"type": "tool_result", "tool_use_id": use["id"], "content": output}
            message = {"role": "user", "content": [result]}
            yield self.claude_record("user", message, toolUseResult={"stdout": output})

    def codex_record(self, kind: str, payload: Record) -> Record:
        return {"timestamp": self.time(), "type": kind, "payload": payload}

    def codex(self) -> Iterator[Record]:
        yield self.codex_record("session_meta", {"id": self.id, "instructions": self.text(9000)})
        yield self.codex_record("turn_context", {"model": "gpt-5.4"})
        totals = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
        for _ in self.turns:
            use = {"type": "function_call", "name": "exec_command", "call_id": self.uuid()}
            yield self.codex_record("response_item", use | {"arguments": self.text(400)})
            result = {"type": "function_call_output", "call_id": use["call_id"]}
            yield self.codex_record("response_item", result | {"output": self.text(5000)})
            last = {name: self.count() for name in totals} | {"input_tokens": 5000 + self.count()}
            totals = {name: totals[name] + last[name] for name in totals}
            info = {"total_token_usage": totals, "last_token_usage": last}
            yield self.codex_record("event_msg", {"type": "token_count", "info": info})

    def gemini_cli(self) -> Iterator[Record]:
        yield {"sessionId": self.id, "projectHash": self.uuid(), "kind": "main"}
        for _ in self.turns:
            tokens = {"input": 5000 + self.count(), "cached": self.count(), "output": self.count()}
            message: Record = {"id": self.uuid(), "timestamp": self.time(), "type": "gemini"}
            message |= {"content": self.text(400), "model": "gemini-2.5-pro", "tokens": tokens}
            yield message
            use = {"id": self.uuid(), "name": "read_file", "status": "success"}
            yield message | {"toolCalls": [use | {"result": self.text(5000)}]}


def make_sessions(folder: Path, size: int) -> None:
    seed = 0
    while size > 0:
        seed += 1
        session = Session(seed)
        records = [session.claude_code, session.claude_code, session.codex, session.gemini_cli]
        dump = partial(json.dumps, separators=(",", ":"), ensure_ascii=False)
        path = folder / f"project-{seed % 20}" / f"{session.id}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        size -= path.write_text("".join(dump(one) + "\n" for one in records[seed % 4]()))


def cpu_seconds(work: Callable[[], float]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(
    bench: Bench, what: str, megabytes: float, ours: Callable[[], float], jq: Callable[[], float]
) -> None:
    bench.side_by_side({what: lambda: megabytes / ours(), "  jq": lambda: megabytes / jq()}, "MB/s")
    bench.show("  signalbus's CPU time", bench.median(lambda: cpu_seconds(ours)), "s")


def run(bench: Bench) -> None:
    folder = bench.folder / f"sessions-{bench.events}"
    if not folder.exists():
        make_sessions(folder, bench.events * BYTES_PER_EVENT)
    files = sorted(folder.rglob("*.jsonl"))
    megabytes = sum(len(file.read_bytes()) for file in files) / 1e6

    def ours(plugins: str) -> float:
        return seconds([BINARY, "run", "-c", bench.host(plugins).ini, folder])

    def jq() -> float:
        return seconds(["jq", "-c", JQ, *files])

    for name, plugins in {"the default plugin": DEFAULT, "a ledger": LEDGER}.items():
        compare(bench, f"signalbus to {name}", megabytes, partial(ours, plugins), jq)
