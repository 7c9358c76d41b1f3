"""Turns an event into a line of the wire form, whatever values it holds."""

import dataclasses
import enum
import json
import math
import numbers
from collections.abc import Mapping, Set
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._events import CustomEvent

# The host's limits.
LONGEST_EVENT = 8 << 20
DEEPEST_NESTING = 128

# The most items in a container, and characters in a text, at each try to make an event fit.
_LIMITS = [(LONGEST_EVENT, LONGEST_EVENT), (10_000, 100_000), (100, 1000), (16, 200), (0, 200)]


def is_from_lauren(cls: type) -> bool:
    return any(base.__module__.startswith(("lauren.", "lauren_ai.")) for base in cls.__mro__)


def fields_of(event: object) -> dict[str, Any]:
    """A new dict of the event's fields, which include its type."""
    if isinstance(event, str):
        return {"type": event}
    if isinstance(event, Mapping):
        return dict(event)
    if isinstance(event, CustomEvent):
        return dict(vars(event))
    fields = _attributes(event)
    # The host knows by `signal_type` that it has lauren-ai's counts and costs to correct.
    type_key = "signal_type" if is_from_lauren(type(event)) else "type"
    if "type" in fields:
        fields["type_"] = fields.pop("type")
    return {type_key: type(event).__name__, **fields}


def _attributes(value: object) -> dict[str, Any]:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {name: item for name, item in vars(value).items() if not name.startswith("_")}


def _simplify(value: Any) -> object:
    """One step from a value that JSON lacks towards those that it has."""
    if isinstance(value, type):
        return f"{value.__module__}.{value.__qualname__}"
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if dataclasses.is_dataclass(value):
        return _attributes(value)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, (date, time, Decimal, PurePath, UUID)):
        return str(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    # Pydantic's models, which the providers' usage objects are, and NumPy's arrays.
    for method in ("model_dump", "tolist"):
        if hasattr(type(value), method):
            return getattr(value, method)()
    return repr(value)


class _Tamer:
    """Makes a copy that JSON can hold, within limits."""

    def __init__(self, most_items: int, most_characters: int) -> None:
        self._most_items = most_items
        self._most_characters = most_characters
        self._parents: set[int] = set()
        # Parts that are shared can make a copy vastly larger than the original.
        self._values_left = 200_000

    def members(self, mapping: Mapping[Any, Any]) -> dict[str, object]:
        return {self._key(key): self._value(value) for key, value in list(mapping.items())}

    def _key(self, key: object) -> str:
        tamed = self._value(key)
        return tamed if isinstance(tamed, str) else json.dumps(tamed)

    def _value(self, value: object) -> object:
        self._values_left -= 1
        if value is None or isinstance(value, int) and value.bit_length() < 2000:
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else None
        if isinstance(value, str):
            cut = len(value) > self._most_characters
            return value[: self._most_characters] + "<cut>" if cut else value
        if id(value) in self._parents:
            return "<cycle>"
        # The event's own fields, such as `usage`, are never given up for another's size.
        spent = self._values_left < 0 and len(self._parents) > 1
        if spent or len(self._parents) >= DEEPEST_NESTING - 8:
            return "<cut>"
        self._parents.add(id(value))
        try:
            return self._container(value)
        except Exception:
            return f"<{type(value).__name__}>"
        finally:
            self._parents.remove(id(value))

    def _container(self, value: object) -> object:
        if isinstance(value, dict):
            most = max(self._most_items, 32 if len(self._parents) <= 2 else 0)
            cut = {"<cut>": None} if len(value) > most else {}
            return self.members(dict(list(value.items())[:most])) | cut
        if isinstance(value, (list, tuple)):
            items = [self._value(item) for item in value[: self._most_items]]
            return items + ["<cut>"] * (len(value) > self._most_items)
        if isinstance(value, int):
            return hex(value)[: self._most_characters]
        return self._value(_simplify(value))


_to_json = json.JSONEncoder(default=_simplify, allow_nan=False, separators=(",", ":")).encode


def encode(fields: dict[str, Any]) -> bytes:
    """The event's line. ValueError if even its fields' names are too much."""
    try:
        line = _to_json(fields)
        if len(line) < LONGEST_EVENT and line.count("{") + line.count("[") < DEEPEST_NESTING:
            return line.encode() + b"\n"
    except Exception:
        pass
    for limits in _LIMITS:
        line = _to_json(_Tamer(*limits).members(fields))
        if len(line) < LONGEST_EVENT:
            return line.encode() + b"\n"
    raise ValueError("the event is over 8 MiB even without its values")
