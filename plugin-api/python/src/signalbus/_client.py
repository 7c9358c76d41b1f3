"""What an agent uses to talk to the host."""

import asyncio
import functools
import logging
import os
import time
import weakref
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Literal, Protocol

from . import _budget, _guard
from ._budget import Budget
from ._connection import Connection, HostError
from ._encode import encode, fields_of
from ._sender import Sender, Stats

DEFAULT_URL = "http://127.0.0.1:4318"
IfUnreachable = Literal["raise", "allow", "deny"]


class Bus(Protocol):
    def on_any(self, handler: Callable[..., Awaitable[None]], /) -> object: ...
    def off_any(self, handler: Callable[..., Awaitable[None]], /) -> object: ...


def _labels_from_environment() -> dict[str, str]:
    pairs = [pair for pair in os.environ.get("SIGNALBUS_LABELS", "").split(",") if pair.strip()]
    if not all("=" in pair for pair in pairs):
        raise ValueError("SIGNALBUS_LABELS: expected pairs such as team=search,env=prod")
    return {name.strip(): value.strip() for name, value in (pair.split("=", 1) for pair in pairs)}


def _stamp(service: str | None, labels: Mapping[str, str], fields: dict[str, Any]) -> bytes:
    """Encodes an event with all that it lacks filled in."""
    if fields.get("id") in (None, ""):
        fields["id"] = os.urandom(16).hex()
    if fields.get("ts") is None:
        fields["ts"] = time.time_ns()
    if fields.get("service") is None:
        fields["service"] = service
    if labels:
        fields["labels"] = {**labels, **(fields.get("labels") or {})}
    return encode(fields)


class Client:
    """Sends events in the background. Threads and forked children may share one.

    `url`, `token`, `ca_file`, `service` and `labels` default to SIGNALBUS_URL and so on. Events
    past `buffer_bytes` of unsent ones are dropped and reported. At exit, sending may take up to
    `exit_timeout` seconds. A bad setting raises here; an absent host does not.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ca_file: str | None = None,
        service: str | None = None,
        labels: Mapping[str, str] | None = None,
        buffer_bytes: int = 32 << 20,
        exit_timeout: float = 3.0,
    ) -> None:
        self._connection = Connection(
            url or os.environ.get("SIGNALBUS_URL") or DEFAULT_URL,
            token or os.environ.get("SIGNALBUS_TOKEN"),
            ca_file or os.environ.get("SIGNALBUS_CA_FILE") or None,
        )
        self._service = service or os.environ.get("SIGNALBUS_SERVICE") or None
        self._labels = {**_labels_from_environment(), **(labels or {})}
        self._is_unguarded = False
        self._stamp = stamp = functools.partial(_stamp, self._service, self._labels)
        self._sender = Sender(
            self._connection,
            buffer_bytes,
            exit_timeout,
            lambda count: stamp({"type": "EventsDropped", "count": count}),
        )

    def emit(self, event: object, /, **fields: object) -> None:
        """Buffers a copy of an event. Never waits for the host, and never raises.

        `event` is an event object, a dict in the wire form or a type's name. `fields` are added.
        """
        try:
            self._sender.add(self._stamp(fields_of(event) | fields))
        except Exception as error:
            self._sender.drop(f"cannot encode a {type(event).__name__}: {type(error).__name__}")

    def forward(self, bus: Bus) -> "Client":
        """Emits every event of a SignalBus, ours or lauren-ai's, and returns this client.

        It replaces an earlier forwarding of that bus to that host, which would double each cost.
        """

        async def emit(event: object) -> None:
            self.emit(event)

        forwarders = _forwarders.setdefault(bus, {})
        if earlier := forwarders.get(self._connection.url):
            bus.off_any(earlier)
        forwarders[self._connection.url] = emit
        bus.on_any(emit)
        return self

    def flush(self, timeout: float = 5.0) -> bool:
        """Waits until the host has answered for each buffered event; False if time runs out."""
        return self._sender.flush(timeout)

    @property
    def stats(self) -> Stats:
        return self._sender.stats

    def budget(
        self,
        *,
        agent_id: str | None = None,
        agent_name: str | None = None,
        model: str | None = None,
        service: str | None = None,
        labels: Mapping[str, str] | None = None,
        trace_id: str | None = None,
        parent_agent_id: str | None = None,
        root_agent_id: str | None = None,
        if_unreachable: IfUnreachable = "raise",
        timeout: float = 3.0,
    ) -> Budget:
        """Sends what is buffered, then asks whether a call with these fields may be made.

        Without an answer it raises HostError, allows or denies, as `if_unreachable` says.
        """
        if if_unreachable not in ("raise", "allow", "deny"):
            raise ValueError('if_unreachable: expected "raise", "allow" or "deny"')
        subject = {
            "agent_id": agent_id,
            "agent_name": agent_name,
            "parent_agent_id": parent_agent_id,
            "root_agent_id": root_agent_id,
            "trace_id": trace_id,
            "model": model,
            "service": service or self._service,
            **{f"labels.{name}": text for name, text in {**self._labels, **(labels or {})}.items()},
        }
        deadline = time.monotonic() + timeout
        try:
            is_sent = self._sender.flush(timeout / 2, retry=False)
            left = max(deadline - time.monotonic(), 0.001)
            answer = _budget.ask(self._connection, subject, left)
            # Spending that the host has not seen can only turn a yes into a no.
            if answer.allowed and not is_sent:
                raise HostError(f"{self._connection.url} has not taken the latest events")
            return answer
        except HostError as error:
            if if_unreachable == "raise":
                raise
            return Budget(if_unreachable == "allow", error=str(error))

    async def budget_async(
        self,
        *,
        agent_id: str | None = None,
        agent_name: str | None = None,
        model: str | None = None,
        service: str | None = None,
        labels: Mapping[str, str] | None = None,
        trace_id: str | None = None,
        parent_agent_id: str | None = None,
        root_agent_id: str | None = None,
        if_unreachable: IfUnreachable = "raise",
        timeout: float = 3.0,
    ) -> Budget:
        """As `budget`, without blocking the event loop."""
        return await asyncio.to_thread(
            self.budget,
            agent_id=agent_id,
            agent_name=agent_name,
            model=model,
            service=service,
            labels=labels,
            trace_id=trace_id,
            parent_agent_id=parent_agent_id,
            root_agent_id=root_agent_id,
            if_unreachable=if_unreachable,
            timeout=timeout,
        )

    def guard(
        self,
        agent_id: str | None = None,
        *,
        tool_name: str | None = None,
        input: object = None,
        if_unreachable: IfUnreachable = "allow",
        timeout: float = 2.0,
        **asker: Any,
    ) -> None:
        """Raises Stopped if a budget or an alert stops this run. Call it before each step.

        With `tool_name` it first emits a ToolCallStarted, with a digest in place of `input`.
        `asker` takes the other fields of `budget`.
        """
        if tool_name is not None:
            digest = _guard.digest(agent_id, input)
            self.emit(
                "ToolCallStarted", **asker, agent_id=agent_id, tool_name=tool_name, input=digest
            )
        answer = self.budget(
            agent_id=agent_id, if_unreachable=if_unreachable, timeout=timeout, **asker
        )
        if not answer:
            raise _guard.Stopped(answer)
        if answer.error and not self._is_unguarded:
            logging.getLogger("signalbus").warning("going on unguarded: %s", answer.error)
        self._is_unguarded = answer.error is not None

    async def guard_async(self, agent_id: str | None = None, **arguments: Any) -> None:
        """As `guard`, without blocking the event loop."""
        await asyncio.to_thread(self.guard, agent_id, **arguments)

    def guard_runner(self, runner: object, **arguments: Any) -> "Client":
        """Has a lauren-ai runner ask before each turn's tools, and returns this client.

        A refused run ends with the stop_reason "budget_exceeded". `arguments` go to `guard`.
        """
        _guard.guard_runner(runner, functools.partial(self.guard_async, **arguments))
        return self


_forwarders: weakref.WeakKeyDictionary[Bus, dict[str, Callable[..., Awaitable[None]]]]
_forwarders = weakref.WeakKeyDictionary()


def forward(bus: Bus, url: str | None = None, **settings: Any) -> Client:
    """Forwards a SignalBus through a new `Client(url, **settings)`, and returns that."""
    return Client(url, **settings).forward(bus)
