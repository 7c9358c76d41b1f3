"""Runs a bus's handlers on the events that the exec plugin writes to stdin."""

import asyncio
import json
import os
import sys
import traceback
from collections.abc import AsyncIterator
from typing import Any

from ._bus import Handler, call_together
from ._decode import decode
from ._traces import origin, trace_crashes_and_hangs

ANSWERS_FD = 3
EXIT_STATUSES = {"fail": 1, "retry": 75}
LONGEST_REASON = 500

_TYPE_PREFIX = '{"type":"'


class Retry(Exception):
    """Raise it in a handler to get the event again after a pause."""


def _take_stdin() -> int:
    """Moves stdin out of reach of the handlers and their children, who would eat events."""
    events = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return events


async def _readable(fd: int) -> None:
    """Lets the handlers' own tasks run while there is no event."""
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    try:
        loop.add_reader(fd, ready.set)
    except PermissionError:  # A regular file is always ready.
        return
    try:
        await ready.wait()
    finally:
        loop.remove_reader(fd)


async def _bursts(fd: int) -> AsyncIterator[list[str]]:
    """The whole lines of each read."""
    unfinished = bytearray()
    while True:
        await _readable(fd)
        chunk = os.read(fd, 1 << 20)
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline or not chunk:
            yield [line for line in (unfinished + whole).decode().split("\n") if line.strip()]
            unfinished.clear()
        if not chunk:
            return
        unfinished += rest


def _type_of(line: str) -> str:
    """The host writes the type first, so most lines that nobody wants are never parsed."""
    if line.startswith(_TYPE_PREFIX):
        name = line[len(_TYPE_PREFIX) : line.find('"', len(_TYPE_PREFIX))]
        if "\\" not in name:
            return name
    fields = json.loads(line)
    return str(fields.get("type") or fields.get("signal_type"))


def _calls_for(bus: Any, line: str) -> list[tuple[Handler, object]]:
    """Reads the bus's own lists, because its `emit` hides a handler's failure."""
    name = _type_of(line)
    calls = []
    for key, handlers in bus._handlers.items():
        if (key if isinstance(key, str) else key.__name__) == name:
            event = decode(line, key, bus.__class__)
            for handler in handlers:
                calls.append((handler, event))
    if bus._any_handlers:
        event = decode(line, name, bus.__class__)
        for handler in bus._any_handlers:
            calls.append((handler, event))
    return calls


def _verdict(errors: list[Exception]) -> str:
    """The answer to an event whose handlers raised these."""
    for error in errors:
        if not isinstance(error, Retry):
            traceback.print_exception(error)
    retries = [error for error in errors if isinstance(error, Retry)]
    answer = f"retry {retries[0]}" if retries else f"fail {origin(errors[0])}: {errors[0]}"
    return " ".join(answer[:LONGEST_REASON].split())


class _Answers:
    """They go to the host in stream mode; otherwise the worst becomes the exit status."""

    def __init__(self) -> None:
        self._streams = os.environ.pop("SIGNALBUS_EXEC", None) == "stream"
        self.waiting = bytearray()
        self.exit_status = 0
        if self._streams:
            os.set_inheritable(ANSWERS_FD, False)

    def refuse(self, errors: list[Exception]) -> None:
        answer = _verdict(errors)
        self.waiting += answer.encode(errors="replace") + b"\n"
        if not self._streams:
            self.exit_status = max(self.exit_status, EXIT_STATUSES[answer.partition(" ")[0]])

    def send(self) -> None:
        sys.stdout.flush()
        while self._streams and self.waiting:
            del self.waiting[: os.write(ANSWERS_FD, self.waiting)]
        self.waiting.clear()


async def serve(bus: object) -> int:
    """As `run`, inside a running event loop. Returns the status to exit with."""
    trace_crashes_and_hangs()
    answers = _Answers()
    events = _take_stdin()
    async for lines in _bursts(events):
        for line in lines:
            errors: list[Exception] | None = None
            try:
                calls = _calls_for(bus, line)
            except (ValueError, TypeError) as error:
                calls, errors = [], [error]
            if calls:
                # If a handler crashes or hangs, the events before its own are not repeated.
                answers.send()
                errors = await call_together(calls)
            if errors:
                answers.refuse(errors)
            else:
                answers.waiting += b"ok\n"
        answers.send()
    os.close(events)
    return answers.exit_status


def run(bus: object) -> None:
    """Hands each event on stdin to the handlers of a SignalBus, ours or lauren-ai's.

    An exception in a handler fails that event; `Retry` asks for it again. Returns at the end of
    input. Outside stream mode, it exits instead if an event failed.
    """
    if status := asyncio.run(serve(bus)):
        sys.exit(status)
