"""Tells an author where a handler failed, crashed or hung."""

import asyncio
import faulthandler
import os
import signal
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from types import FrameType


def _is_library(file: str) -> bool:
    folders = (sysconfig.get_path("stdlib") + os.sep, os.path.dirname(__file__) + os.sep, "<")
    return file.startswith(folders) or "/site-packages/" in file or "/dist-packages/" in file


def origin(error: Exception) -> str:
    """The type, and the author's own last line, in the form that the host lets into an alert."""
    frames = traceback.extract_tb(error.__traceback__)
    name = type(error).__name__
    if not frames:
        return name
    own = [frame for frame in frames if not _is_library(frame.filename)]
    place = (own or frames)[-1]
    return f"{name} at {os.path.basename(place.filename)}:{place.lineno}"


def _waiting_frames(coroutine: object) -> Iterator[tuple[FrameType, int]]:
    """`Task.print_stack` gives only the outermost of these."""
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame, frame.f_lineno
        coroutine = getattr(coroutine, "cr_await", None)


def _print_tasks_and_end(_signal: int, _frame: FrameType | None) -> None:
    """A handler that hangs in an `await` is on no thread's stack."""
    try:
        for task in asyncio.all_tasks():
            stack = traceback.StackSummary.extract(_waiting_frames(task.get_coro()))
            sys.stderr.write("Task (most recent call last):\n" + "".join(stack.format()))
        sys.stderr.flush()
    finally:
        os._exit(1)


def trace_crashes_and_hangs() -> None:
    """Prints the stacks on a fault, and on the SIGALRM that the host sends before it kills."""
    if not faulthandler.is_enabled():
        faulthandler.enable(2)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL:
        signal.signal(signal.SIGALRM, _print_tasks_and_end)
        # This one works even while the thread is stuck in C.
        faulthandler.register(signal.SIGALRM, 2, chain=True)
