"""The buffer of encoded events, and the thread that posts them.

A batch stays in the buffer until the host has answered for it. Every event has an id, so one that
is sent twice is counted once.
"""

import atexit
import collections
import dataclasses
import logging
import os
import random
import sys
import threading
import time
import weakref
from collections.abc import Callable

from ._connection import Connection

log = logging.getLogger("signalbus")

BATCH_BYTES = 1 << 20
LINGER = 0.05
REQUEST_TIMEOUT = 10.0
FIRST_PAUSE = 0.1
LONGEST_PAUSE = 5.0
IDLE_LIFE = 10.0
WARNING_GAP = 60.0


@dataclasses.dataclass
class Stats:
    """Each event that this process has emitted is in one of these counts."""

    pending: int = 0
    sent: int = 0
    refused: int = 0
    dropped: int = 0


class Sender:
    def __init__(
        self,
        connection: Connection,
        buffer_bytes: int,
        exit_timeout: float,
        drop_notice: Callable[[int], bytes],
    ) -> None:
        self._connection = connection
        self._buffer_bytes = buffer_bytes
        self._exit_timeout = exit_timeout
        self._drop_notice = drop_notice
        self._batch_bytes = BATCH_BYTES
        self.reset()
        _senders.add(self)

    def reset(self) -> None:
        """Starts afresh, as a forked child must: what is buffered is its parent's to send."""
        # Reentrant, so a signal handler or a finalizer may emit.
        self._changed = threading.Condition(threading.RLock())
        self._wake = threading.Event()
        self._lines: collections.deque[bytes] = collections.deque()
        self._bytes = 0
        self._stats = Stats()
        self._unreported_drops = 0
        self._failures = 0
        self._flush_goal = 0
        self._has_thread = False
        self._is_idle = False
        self._exit_deadline: float | None = None
        self._warned_at: dict[str, float] = {}

    @property
    def stats(self) -> Stats:
        with self._changed:
            return dataclasses.replace(self._stats, pending=len(self._lines))

    def add(self, line: bytes) -> None:
        with self._changed:
            fits = self._bytes + len(line) <= self._buffer_bytes
            if fits:
                self._push(line)
        if not fits:
            self.drop("the buffer is full")
        elif _is_exiting:
            self.finish()

    def drop(self, cause: str) -> None:
        with self._changed:
            self._stats.dropped += 1
            self._unreported_drops += 1
        self._warn("drop", f"dropping events, {self._stats.dropped} so far: {cause}")

    def flush(self, timeout: float, *, retry: bool = True) -> bool:
        """True once the host has answered for all that was added before the call."""
        with self._changed:
            if not self._lines:
                return True
            self._flush_goal = goal = self._answered() + len(self._lines)
            failures = self._failures
            self._wake.set()
            if self._start_thread():
                self._changed.wait_for(
                    lambda: self._answered() >= goal or not retry and self._failures > failures,
                    timeout,
                )
            else:
                deadline = time.monotonic() + timeout
                while self._lines and (left := deadline - time.monotonic()) > 0:
                    if not self._send_batch(left):
                        break
            return self._answered() >= goal

    def finish(self) -> None:
        """Flushes as the process exits. All calls share one allowance of time."""
        self._exit_deadline = self._exit_deadline or time.monotonic() + self._exit_timeout
        with self._changed:
            self._report_drops()
        self.flush(self._exit_deadline - time.monotonic())
        stats = self.stats
        if stats.pending or stats.dropped:
            self._warn(
                "exit",
                f"lost events for {self._connection.url}: "
                f"{stats.pending} unsent at exit, {stats.dropped} dropped",
            )

    def _answered(self) -> int:
        return self._stats.sent + self._stats.refused

    def _push(self, line: bytes) -> None:
        self._lines.append(line)
        self._bytes += len(line)
        if self._is_idle:
            self._is_idle = False
            self._changed.notify_all()
        self._start_thread()

    def _report_drops(self) -> None:
        """Tells the host, whose totals lack those events. The notice may exceed the buffer."""
        if self._unreported_drops:
            count, self._unreported_drops = self._unreported_drops, 0
            self._push(self._drop_notice(count))

    def _warn(self, topic: str, message: str) -> None:
        now = time.monotonic()
        if now >= self._warned_at.get(topic, -WARNING_GAP) + WARNING_GAP:
            self._warned_at[topic] = now
            log.warning("signalbus: %s", message)

    def _start_thread(self) -> bool:
        """False if no thread can be had, as while Python shuts down."""
        if not self._has_thread:
            self._has_thread = True
            try:
                threading.Thread(target=self._work, name="signalbus", daemon=True).start()
            except RuntimeError:
                self._has_thread = False
            _watch_multiprocessing_exit()
        return self._has_thread

    def _await_lines(self) -> bool:
        """False if the thread is to end, so that a client that is let go can be freed."""
        with self._changed:
            self._is_idle = True
            self._has_thread = bool(self._changed.wait_for(lambda: self._lines, IDLE_LIFE))
            self._is_idle = False
            return self._has_thread

    def _work(self) -> None:
        pause = FIRST_PAUSE
        while self._await_lines():
            if self._bytes < self._batch_bytes and self._answered() >= self._flush_goal:
                self._wake.wait(LINGER)
            self._wake.clear()
            if self._send_batch(REQUEST_TIMEOUT):
                pause = FIRST_PAUSE
                continue
            self._wake.wait(pause * _jitter.uniform(0.5, 1))
            pause = min(pause * 2, LONGEST_PAUSE)

    def _next_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        room = self._batch_bytes
        with self._changed:
            for line in self._lines:
                room -= len(line)
                if room < 0 and batch:
                    break
                batch.append(line)
        return batch

    def _send_batch(self, timeout: float) -> bool:
        """False if the next try should wait."""
        batch = self._next_batch()
        try:
            refused = self._post(batch, timeout)
        except Exception as error:
            self._warn("retry", f"{error}; keeping events to try again")
            with self._changed:
                self._failures += 1
                self._changed.notify_all()
            return False
        if refused is None:
            self._batch_bytes = sum(map(len, batch)) // 2
            return True
        with self._changed:
            self._bytes -= sum(len(self._lines.popleft()) for _ in batch)
            self._stats.sent += len(batch) - refused
            self._stats.refused += refused
            self._report_drops()
            self._changed.notify_all()
        return True

    def _post(self, batch: list[bytes], timeout: float) -> int | None:
        """The number that were refused, or None if the batch should be smaller."""
        status, answer = self._connection.request("/v1/events", b"".join(batch), timeout)
        if status == 413:
            if len(batch) > 1:
                return None
            self._warn("refusal", "the host refused an event as too large")
            return 1
        if status not in (200, 400) or "refused" not in answer:
            raise self._connection.unexpected(status)
        for error in answer.get("errors", [])[:1]:
            cause = ": ".join(filter(None, [error.get("field"), error.get("cause")]))
            self._warn("refusal", f"the host refused {answer['refused']} event(s): {cause}")
        return min(int(answer["refused"]), len(batch))


_senders: weakref.WeakSet[Sender] = weakref.WeakSet()
_jitter = random.SystemRandom()  # The program's own seeded sequence is left alone.
_is_exiting = False
_watched_pid = 0


def _finish_all() -> None:
    global _is_exiting
    _is_exiting = True
    for sender in list(_senders):
        sender.finish()


def _reset_all() -> None:
    for sender in list(_senders):
        sender.reset()


def _watch_multiprocessing_exit() -> None:
    """Its children leave by os._exit(), which skips atexit."""
    global _watched_pid
    if (util := sys.modules.get("multiprocessing.util")) and _watched_pid != os.getpid():
        _watched_pid = os.getpid()
        util.Finalize(None, _finish_all, exitpriority=0)


atexit.register(_finish_all)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
