"""A lauren-ai agent with one tool that works and one that fails.

As a program it runs on lauren-ai's mock transport, writes its signals to stdout as JSON Lines, and
writes the run's own token totals to stderr. conf/events.jsonl is the output of one such run.
"""

import asyncio
import json
import sys

from lauren_ai import Completion, SignalBus, TokenUsage, ToolCall, agent, tool, use_tools
from lauren_ai._signals import serialize
from lauren_ai.testing import TestClient

MODEL = "claude-opus-4-6"
QUESTION = "Where is order A-1042?"
# Each turn's tool call, and its tokens: input, output, cache reads and cache writes.
TURNS = [
    (("find_order", {"order_id": "A-1042"}), (412, 86, 0, 2310)),
    (("track_parcel", {"parcel_id": "PX-77310"}), (563, 74, 2310, 0)),
    (None, (689, 152, 2310, 0)),
]
ANSWER = "Order A-1042 has shipped, but the carrier's tracking is not answering."


@tool()
async def find_order(order_id: str) -> dict:
    """Looks an order up."""
    return {"order_id": order_id, "status": "shipped", "parcel_id": "PX-77310"}


@tool()
async def track_parcel(parcel_id: str) -> dict:
    """Asks the carrier where a parcel is."""
    raise TimeoutError("the carrier did not answer")


@agent(name="support", model=MODEL, system="You answer questions about orders.")
@use_tools(find_order, track_parcel)
class SupportAgent:
    pass


def completion(number, use, tokens):
    return Completion(
        id=f"msg_{number}",
        model=MODEL,
        content="" if use else ANSWER,
        tool_calls=[ToolCall(f"toolu_{number}", *use)] if use else [],
        stop_reason="tool_use" if use else "end_turn",
        usage=TokenUsage(*tokens),
    )


async def main():
    bus = SignalBus()

    @bus.on_any
    async def write(signal):
        print(json.dumps(serialize(signal)))

    client = TestClient(SupportAgent(), signals=bus)
    for number, turn in enumerate(TURNS, 1):
        client.mock.queue_response(completion(number, *turn))
    response = await client.run_async(QUESTION)
    print(json.dumps(serialize(response.total_usage)), file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main())
