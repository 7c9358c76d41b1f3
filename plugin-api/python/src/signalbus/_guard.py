"""Stops an agent's loop when the host says so."""

import hashlib
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from ._budget import Budget
from ._encode import encode


class Stopped(Exception):  # noqa: N818
    """A budget is used up, or an alert stops this agent. Its text is the reason."""

    def __init__(self, answer: Budget) -> None:
        super().__init__(answer)
        self.answer = answer

    def __str__(self) -> str:
        return self.answer.reason or self.answer.error or "a limit is reached"


def digest(agent_id: str | None, tool_input: object) -> dict[str, str]:
    """Stands in for a tool's input: equal for equal inputs of one run."""
    plain = json.loads(encode({"type": "Input", "run": agent_id, "input": tool_input}))
    return {"digest": hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]}


def guard_runner(runner: Any, guard: Callable[..., Awaitable[None]]) -> None:
    """lauren-ai ignores what hooks and signal handlers raise, but not its gate before tools."""
    from lauren_ai import AgentBudgetExceededError

    gate = runner._on_tools_requested

    async def guarded(tool_calls: list[Any], *, ctx: Any) -> Any:
        try:
            await guard(agent_id=ctx.agent_run_id, agent_name=ctx.agent_name)
        except Stopped as stop:
            logging.getLogger("signalbus").warning("stopped run %s: %s", ctx.agent_run_id, stop)
            raise AgentBudgetExceededError(
                str(stop), budget_type="signalbus", limit=0, used=0, agent_class=ctx.agent_class
            ) from stop
        return await gate(tool_calls, ctx=ctx)

    runner._on_tools_requested = guarded
