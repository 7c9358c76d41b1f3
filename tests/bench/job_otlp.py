"""OTLP spans with fresh ids to a cost log, each request synced before its reply."""

import json
import random
import shutil
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from harness import BUILD, free_port
from job_http import COST_LOG
from measure import HERE, Bench, memory_mb, peer
from otlp_sender import agent, chat, span, tool, usage
from otlp_wire import encode, export

Span = dict[str, Any]

LOAD = BUILD / "tests/bench/otlp/bench-otlp-load"
MARKER = "f00dfeed"  # As in the load generator.
FLUENT_BIT_PORT, COLLECTOR_HTTP_PORT, COLLECTOR_GRPC_PORT = 19881, 19882, 19883  # As configured.
MODELS = ["claude-sonnet-4-6", "claude-haiku-4-5", "claude-opus-4-6"]
TOOLS = ["web_search", "read_file", "write_file", "http_get", "run_sql"]


@dataclass
class Load:
    spans: list[Span]
    total: int
    as_json: bool = False
    encoding: str = "identity"
    by_grpc: bool = False
    is_warm: bool = False

    @property
    def requests(self) -> int:
        return max(1, self.total // len(self.spans))

    def send(self, bench: Bench, port: int) -> float:
        """Returns the time at which sending began."""
        marker = MARKER if self.as_json else MARKER.encode().hex()
        fresh = [{**one, "traceId": marker + one["traceId"][len(marker) :]} for one in self.spans]
        request = export(fresh, scope="bench")
        compact = json.dumps(request, separators=(",", ":")).encode()
        body = bench.folder / "body"
        body.write_bytes(compact if self.as_json else encode(request, "traces"))
        media_type = "application/json" if self.as_json else "application/x-protobuf"
        media_type = "application/grpc" if self.by_grpc else media_type
        command = [LOAD, port, body, media_type, self.encoding, self.requests]
        return float(subprocess.check_output(list(map(str, command))))


class Spans:
    """Makes spans of the size that SDKs send when prompts are off."""

    def __init__(self, prompt_bytes: int = 0, seed: int = 1) -> None:
        self.chance = random.Random(seed)
        self.prompt_bytes = prompt_bytes

    def id(self, bits: int = 64) -> int:
        return self.chance.getrandbits(bits)

    def call(self, cost: float | None = None, **place: int) -> Span:
        model = self.chance.choice(MODELS)
        more = {
            "gen_ai.provider.name": "anthropic",
            "gen_ai.request.model": model,
            "gen_ai.agent.id": f"{self.id(128):032x}",
            "gen_ai.agent.name": "SupportTriage",
            "gen_ai.response.finish_reasons": ["tool_use"],
            **usage(self.chance.randrange(200, 9000), self.chance.randrange(20, 1200)),
        }
        if self.prompt_bytes:
            more["gen_ai.input.messages"] = self.chance.randbytes(self.prompt_bytes // 2).hex()
        made: Span = chat(self.id(), more, cost, name=f"chat {model}", kind=1, status={}, **place)
        return made

    def tool(self, **place: int) -> Span:
        name = self.chance.choice(TOOLS)
        more = {
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": f"toolu_{self.id(96):024x}",
            "gen_ai.agent.id": f"{self.id(128):032x}",
        }
        made: Span = tool(self.id(), more, name=f"execute_tool {name}", kind=1, status={}, **place)
        return made

    def separate(self) -> list[Span]:
        """100 spans, each a trace of its own."""
        spans = [self.tool(trace=self.id(128)) for _ in range(53)]
        spans += [self.call(0.026346, trace=self.id(128)) for _ in range(39)]
        spans += [agent(self.id(), "Reviewer", trace=self.id(128)) for _ in range(8)]
        self.chance.shuffle(spans)
        return spans

    def runs(self, count: int, ending: bool = True) -> list[Span]:
        """Runs of three steps, each with a call and a tool. The host prices the calls."""
        spans = []
        for _ in range(count):
            trace, root = self.id(128), self.id()
            for step in (self.id() for _ in range(3)):
                spans += [self.call(trace=trace, parent=step), self.tool(trace=trace, parent=step)]
                spans += [span(step, {"gen_ai.operation.name": "agent_step"}, root, trace)]
            spans += [agent(root, "Reviewer", trace=trace)] if ending else []
        return spans


def warm_up(bench: Bench, load: Load, port: int) -> int:
    """Sends enough other spans for the journal to reuse its files, and returns how many."""
    if not load.is_warm:
        return 0
    other = replace(load, spans=Spans(seed=2).separate(), total=5 * bench.events)
    other.send(bench, port)
    return other.total


def delivered_rate(bench: Bench, load: Load, peaks: list[float]) -> float:
    """The time includes waiting for the plugin to catch up."""
    grpc_port = free_port()
    host = bench.host(COST_LOG, f"grpc = {grpc_port}" if load.by_grpc else "").start()
    port = grpc_port if load.by_grpc else host.port
    earlier = warm_up(bench, load, port)
    started = load.send(bench, port)
    host.drain()
    elapsed = time.monotonic() - started
    status = host.status()
    peaks.append(memory_mb(host.process.pid))
    host.close()
    spans = load.requests * len(load.spans)
    assert status["otlp"]["mapped"] + status["otlp"]["ignored"] == earlier + spans, status
    assert status["events"]["duplicates"] == 0, status
    return spans / elapsed


def peer_rate(bench: Bench, load: Load, command: list[str], port: int, peaks: list[float]) -> float:
    """Peers gain nothing from age, so they get a shorter load, after a short warm-up."""
    load = replace(load, total=load.total // 3)
    with peer(command, port, bench.host("").folder) as pid:
        if load.is_warm:
            load.send(bench, port)
        started = load.send(bench, port)
        elapsed = time.monotonic() - started
        peaks.append(memory_mb(pid))
    return load.requests * len(load.spans) / elapsed


def compare(bench: Bench, what: str, load: Load) -> None:
    peaks: dict[str, list[float]] = defaultdict(list)
    measures = {what: partial(delivered_rate, bench, load, peaks["signalbus"])}
    if shutil.which("otelcol"):
        command = ["otelcol", "--config", str(HERE / "peers/otelcol-file.yaml")]
        port = COLLECTOR_GRPC_PORT if load.by_grpc else COLLECTOR_HTTP_PORT
        measures["  the Collector, to a file"] = partial(
            peer_rate, bench, load, command, port, peaks["the Collector"]
        )
    if shutil.which("fluent-bit") and not load.by_grpc and not load.is_warm:
        command = ["fluent-bit", "-q", "-c", str(HERE / "peers/fluent-bit-otlp.yaml")]
        measures["  Fluent Bit, in memory"] = partial(
            peer_rate, bench, load, command, FLUENT_BIT_PORT, peaks["Fluent Bit"]
        )
    bench.side_by_side(measures, "spans/s")
    for name, values in peaks.items():
        bench.show(f"  memory of {name}", max(values), "MB")


def show(bench: Bench, what: str, load: Load) -> None:
    peaks: list[float] = []
    rate = delivered_rate(bench, load, peaks)
    bench.show(what, rate, "spans/s", f"in {max(peaks):.0f} MB")


def run(bench: Bench) -> None:
    count = bench.events
    separate = Spans().separate()
    usual = Load(separate, 2 * count)
    compare(bench, "HTTP, 100 spans a request, fresh", usual)
    compare(bench, "gRPC, 100 spans a request, fresh", replace(usual, by_grpc=True))
    compare(bench, "HTTP, 100 spans a request, warm", replace(usual, is_warm=True))
    compare(bench, "gRPC, 100 spans a request, warm", replace(usual, by_grpc=True, is_warm=True))
    compare(bench, "HTTP, 3 spans a request, fresh", Load(separate[:3], count // 5))
    show(bench, "100 spans a POST, with gzip", Load(separate, count, encoding="gzip"))
    show(bench, "100 spans a POST, as JSON", Load(separate, count, as_json=True))
    show(bench, "whole runs, 510 spans a POST", Load(Spans().runs(51), 3 * count))
    show(bench, "runs that never end", Load(Spans().runs(11, ending=False), 3 * count))
    prompts = Spans(prompt_bytes=50_000)
    calls = [prompts.call(trace=prompts.id(128)) for _ in range(20)]
    show(bench, "50 KB prompts, 20 spans a POST", Load(calls, count // 20))
    show(bench, "50 KB prompts as JSON", Load(calls, count // 20, as_json=True))
