"""Asks the host whether a budget is spent."""

import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ._connection import Connection


@dataclass(frozen=True)
class Budget:
    """The answer to a question about budgets. It is true if spending may go on."""

    allowed: bool
    budgets: list[dict[str, Any]] = field(default_factory=list)
    """Each budget that applies, as the host describes it."""
    error: str | None = None
    """Why there was no answer, if `allowed` is only the caller's `if_unreachable`."""
    reason: str | None = None
    """Why the host refuses, in a sentence."""

    def __bool__(self) -> bool:
        return self.allowed


def ask(connection: Connection, subject: Mapping[str, object], timeout: float) -> Budget:
    given = {name: value for name, value in subject.items() if value is not None}
    query = urllib.parse.urlencode(given, quote_via=urllib.parse.quote, errors="replace")
    status, answer = connection.request(f"/v1/budget?{query}", None, timeout)
    if status == 404:
        return Budget(allowed=True)
    if status not in (200, 429) or answer.get("allowed") is not (status == 200):
        raise connection.unexpected(status)
    return Budget(status == 200, answer.get("budgets", []), reason=answer.get("reason"))
