"""The host's built-in event types, with the names and defaults of the wire form."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any


@dataclass
class Usage:
    """The first four counts do not overlap: `input_tokens` is uncached input only.

    `units` holds all else that is billed, such as `{"input_audio_tokens": 40}`, and `conditions`
    what changes the rates, such as `{"speed": "fast"}`. The host fills in `parts` and `doubt`.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cache_write_1h_tokens: int = 0
    web_searches: int = 0
    units: dict[str, float] = field(default_factory=dict)
    conditions: dict[str, str] = field(default_factory=dict)
    parts: list[dict[str, Any]] = field(default_factory=list)
    doubt: str | None = None

    @property
    def total_tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + cached + self.output_tokens


@dataclass(kw_only=True)
class Event:
    """What every event may carry. A subclass's name is its type.

    An event from the host has every other field of its line as an attribute too.
    """

    ts: datetime | str | float | None = None
    id: str | None = None
    service: str | None = None
    trace_id: str | None = None
    labels: dict[str, str] = field(default_factory=dict)

    if TYPE_CHECKING:
        # Only the host gives these.
        @property
        def seq(self) -> int: ...
        @property
        def signalbus_key(self) -> str: ...


class CustomEvent(Event):
    """An event from the host whose type has no class."""

    type: str

    def __repr__(self) -> str:
        return f"CustomEvent({vars(self)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CustomEvent) and vars(self) == vars(other)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


@dataclass(kw_only=True)
class _ModelEvent(Event):
    model: str = ""
    agent_id: str | None = None
    agent_class: type | str | None = None
    agent_name: str = ""
    provider: str | None = None
    service_tier: str | None = None


@dataclass(kw_only=True)
class ModelCallStarted(_ModelEvent):
    """Before a model is called."""

    messages_count: int = 0
    input_tokens_estimate: int = 0


@dataclass(kw_only=True)
class ModelCallComplete(_ModelEvent):
    """After a successful completion.

    Send `usage` as a `Usage`, or as the provider's SDK returned it, and leave the cost to the host.
    From the host it is a `Usage`, and a cost of 0.0 is no price if `cost_source` is "unpriced".
    """

    usage: Any = None
    duration_ms: float = 0.0
    stop_reason: str = "unknown"
    cost_usd: float = 0.0
    cost_source: str | None = None
    cost_note: str | None = None
    cost_is_estimate: bool = False
    total_tokens: int = 0
    turns: int = 1
    response_id: str | None = None
    request_id: str | None = None
    library: str | None = None
    process: str | None = None
    parent_agent_id: str | None = None
    root_agent_id: str | None = None


@dataclass(kw_only=True)
class ModelCallFailed(_ModelEvent):
    """A model call ended in an error."""

    duration_ms: float = 0.0
    error: BaseException | str | None = None
    request_id: str | None = None
    library: str | None = None
    process: str | None = None


@dataclass(kw_only=True)
class _ToolEvent(Event):
    tool_name: str = ""
    tool_use_id: str = ""
    agent_id: str | None = None


@dataclass(kw_only=True)
class ToolCallStarted(_ToolEvent):
    """Before a tool is dispatched."""

    input: Any = field(default_factory=dict)
    cache_hit: bool = False


@dataclass(kw_only=True)
class ToolCallComplete(_ToolEvent):
    """After a tool call, successful or not."""

    duration_ms: float = 0.0
    success: bool = True
    error: BaseException | str | None = None
    library: str | None = None


@dataclass(kw_only=True)
class AgentRunComplete(Event):
    """A run ended, for any reason. Without totals it gets the sum of its calls."""

    agent_id: str = ""
    agent_class: type | str | None = None
    agent_name: str = ""
    turns: int = 0
    total_usage: Any = None
    total_cost_usd: float = 0.0
    cost_source: str | None = None
    cost_note: str | None = None
    stop_reason: str = "unknown"
    duration_ms: float = 0.0
    library: str | None = None
    parent_agent_id: str | None = None
    root_agent_id: str | None = None


BUILT_IN: dict[str, type[Event]] = {
    cls.__name__: cls
    for cls in (
        ModelCallStarted,
        ModelCallComplete,
        ModelCallFailed,
        ToolCallStarted,
        ToolCallComplete,
        AgentRunComplete,
    )
}
