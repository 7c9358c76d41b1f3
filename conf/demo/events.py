"""Generated events for `scripts/demo --console`, as JSON Lines.

events.py          a month up to now, with a $45 runaway beside a nightly $50 job
events.py --live   events of the present, without end
"""

import json
import random
import signal
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

DAY = 86_400
Event = dict[str, Any]


class Agent(NamedTuple):
    name: str
    team: str
    service: str
    model: str
    context: int  # Tokens in a call.
    turns: int
    runs_a_day: int


NIGHTLY = Agent("nightly-indexer", "data", "pipelines", "claude-sonnet-4-5", 150_000, 108, 1)
RESEARCH = Agent("research-assistant", "product", "workspace", "claude-opus-4-5", 30_000, 6, 5)
AGENTS = [
    RESEARCH,
    Agent("code-reviewer", "platform", "ci", "claude-sonnet-4-5", 55_000, 7, 9),
    Agent("support-triage", "support", "helpdesk", "gpt-4o", 28_000, 4, 20),
    Agent("contract-reader", "legal", "workspace", "gemini-2.5-pro", 90_000, 4, 5),
]
UNPRICED = Agent("lead-scorer", "sales", "crm", "scorer-finetune-v2", 4_000, 2, 6)
TOOLS = ["search_docs", "read_file", "query_db", "fetch_url"]


def run(rng: random.Random, agent: Agent, start: float, stuck: bool = False) -> Iterator[Event]:
    """A stuck run calls one failing tool again and again, while its context grows."""
    shared = {
        "agent_id": f"{rng.getrandbits(64):016x}",
        "service": agent.service,
        "labels": {"team": agent.team},
    }
    now = start
    for turn in range(agent.turns):
        size = agent.context + (turn * 1_130 if stuck else rng.randint(-2_000, 2_000))
        usage = {"input_tokens": size, "output_tokens": rng.randint(300, 1_200)}
        took = rng.uniform(2, 9)
        now += took
        call = {"model": agent.model, "agent_name": agent.name, "usage": usage}
        yield {"type": "ModelCallComplete", "ts": now, "duration_ms": took * 1e3, **call, **shared}
        fails = stuck and turn > 2
        took = rng.uniform(0.2, 2)
        now += took
        yield {
            "type": "ToolCallComplete",
            "ts": now,
            "tool_name": "fetch_url" if fails else TOOLS[(turn + agent.turns) % len(TOOLS)],
            "success": not fails and rng.random() > 0.02,
            "duration_ms": took * 1e3,
            **shared,
        }
    end = {"agent_name": agent.name, "stop_reason": "max_turns" if stuck else "end_turn"}
    yield {"type": "AgentRunComplete", "ts": now + 0.1, **end, **shared}


def month(rng: random.Random, now: float) -> list[Event]:
    events: list[Event] = []
    today = now - now % DAY
    for age in range(30, -1, -1):
        day = today - age * DAY
        is_weekend = time.gmtime(day).tm_wday >= 5
        events += run(rng, NIGHTLY, day + 2 * 3600)
        for agent in AGENTS + [UNPRICED] * (age in (11, 12)):
            for _ in range(round(agent.runs_a_day * rng.uniform(0.8, 1.2) / (1 + 2 * is_weekend))):
                events += run(rng, agent, day + rng.triangular(5, 23, 13) * 3600)
        if age == 6:
            events += run(rng, RESEARCH._replace(turns=100), day + 14.3 * 3600, stuck=True)
    return sorted((event for event in events if event["ts"] < now), key=lambda event: event["ts"])


def live(rng: random.Random) -> Iterator[Event]:
    due = list(run(rng, RESEARCH._replace(turns=40), time.time() - 90, stuck=True))
    while True:
        if len({event["agent_id"] for event in due}) < 4:
            due += run(rng, rng.choice(AGENTS), time.time() + rng.uniform(-5, 5))
            due.sort(key=lambda event: event["ts"])
            continue
        time.sleep(max(due[0]["ts"] - time.time(), 0))
        yield due.pop(0)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    is_live = sys.argv[1:] == ["--live"]
    for event in live(random.Random()) if is_live else month(random.Random(1), time.time()):
        print(json.dumps(event), flush=is_live)


if __name__ == "__main__":
    main()
