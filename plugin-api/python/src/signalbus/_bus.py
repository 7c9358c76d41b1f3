"""A bus with the operations of lauren-ai's SignalBus, for programs that do without it."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Sequence
from types import CoroutineType
from typing import Any, TypeVar

Handler = Callable[[Any], object]
H = TypeVar("H", bound=Handler)


async def _call(handler: Handler, event: object) -> Exception | None:
    """Runs a handler, async or not, and returns what it raised."""
    try:
        result = handler(event)
        if isinstance(result, CoroutineType) or inspect.isawaitable(result):
            await result
    except Exception as error:
        return error
    return None


async def call_together(calls: Sequence[tuple[Handler, object]]) -> list[Exception]:
    """Runs handlers concurrently, each with its event, and returns what they raised."""
    if len(calls) == 1:
        error = await _call(*calls[0])
        return [] if error is None else [error]
    errors = await asyncio.gather(*(_call(*pair) for pair in calls))
    return [error for error in errors if error is not None]


class SignalBus:
    """Handlers by exact type: a class or its name. A change applies from the next event."""

    def __init__(self) -> None:
        # Named as in lauren-ai's bus, since the runner reads either.
        self._handlers: dict[type | str, list[Handler]] = {}
        self._any_handlers: list[Handler] = []

    def on(self, event_type: type | str) -> Callable[[H], H]:
        """A decorator. Registered twice, a handler runs twice."""

        def register(handler: H) -> H:
            self._handlers.setdefault(event_type, []).append(handler)
            return handler

        return register

    def off(self, event_type: type | str, handler: Handler) -> None:
        """Removes one registration, if there is one."""
        if handler in self._handlers.get(event_type, ()):
            self._handlers[event_type].remove(handler)

    def on_any(self, handler: H) -> H:
        self._any_handlers.append(handler)
        return handler

    def off_any(self, handler: Handler) -> None:
        if handler in self._any_handlers:
            self._any_handlers.remove(handler)

    def clear(self, event_type: type | str | None = None) -> None:
        """Removes the handlers of one type, or all handlers."""
        if event_type is None:
            self._handlers.clear()
            self._any_handlers.clear()
        else:
            self._handlers.pop(event_type, None)

    def handler_count(self, event_type: type | str) -> int:
        return len(self._handlers.get(event_type, ()))

    def any_handler_count(self) -> int:
        return len(self._any_handlers)

    async def emit(self, event: object) -> None:
        """Runs the handlers concurrently. What one raises is printed and suppressed."""
        name = type(event).__name__
        handlers = [*self._handlers.get(type(event), ()), *self._handlers.get(name, ())]
        calls = [(handler, event) for handler in handlers + self._any_handlers]
        for error in await call_together(calls):
            print(f"SignalBus: handler raised {type(error).__name__}: {error}", file=sys.stderr)
