"""Sends events to a signalbus host, and runs handlers under its exec plugin."""

from ._budget import Budget
from ._bus import SignalBus
from ._client import Client, forward
from ._connection import HostError
from ._events import (
    AgentRunComplete,
    CustomEvent,
    Event,
    ModelCallComplete,
    ModelCallFailed,
    ModelCallStarted,
    ToolCallComplete,
    ToolCallStarted,
    Usage,
)
from ._guard import Stopped
from ._runner import Retry, run, serve
from ._sender import Stats

__all__ = [
    "AgentRunComplete",
    "Budget",
    "Client",
    "CustomEvent",
    "Event",
    "HostError",
    "ModelCallComplete",
    "ModelCallFailed",
    "ModelCallStarted",
    "Retry",
    "SignalBus",
    "Stats",
    "Stopped",
    "ToolCallComplete",
    "ToolCallStarted",
    "Usage",
    "forward",
    "run",
    "serve",
]
