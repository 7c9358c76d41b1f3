"""The otlp plugin over the event file: to a server that only answers, and to a second signalbus."""

import contextlib
from collections.abc import Callable

from harness import Host
from measure import Bench
from webhook_server import Reply, Request, WebhookServer

CASES = {"otlp": "", "otlp, not compressed": "compression = none\n"}


def discard(sizes: list[int]) -> Callable[[Request], Reply]:
    def answer(request: Request) -> Reply:
        sizes.append(len(request.body))
        request.body = b""
        return Reply(body=b"")

    return answer


def run(bench: Bench) -> None:
    file = bench.event_file()
    for name, lines in CASES.items():
        sizes: list[int] = []
        with WebhookServer(default=discard(sizes)) as server:
            taken = bench.run_seconds(f"[plugin otlp]\nurl = {server.url}\n{lines}", file)
        each = sum(sizes) / bench.repeats / bench.events
        bench.show(name, bench.events / taken, "events/s", f"{each:.0f} bytes an event")
    with contextlib.closing(Host(bench.folder / "second").start()) as second:
        taken = bench.run_seconds(f"[plugin otlp]\nurl = http://127.0.0.1:{second.port}\n", file)
    bench.show("otlp, to a second signalbus", bench.events / taken, "events/s")
