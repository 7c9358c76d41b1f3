"""Turns a line from the host into the event object that a handler expects."""

import dataclasses
import functools
import importlib
import json
from typing import Any

from ._encode import is_from_lauren
from ._events import BUILT_IN, CustomEvent, Usage

_USAGE_FIELDS = ("usage", "total_usage", "turn_usage", "cumulative_usage")
_parse = json.JSONDecoder().raw_decode


def _class_named(name: str, bus_class: type) -> type:
    """The class for a handler that names none: lauren-ai's own on its bus, and otherwise ours."""
    if is_from_lauren(bus_class):
        found = getattr(importlib.import_module("lauren_ai._signals"), name, None)
        if isinstance(found, type) and dataclasses.is_dataclass(found):
            return found
    return BUILT_IN.get(name, CustomEvent)


class _Builder:
    """Fills objects in as pickle does, without __init__, so that they keep unknown fields."""

    def __init__(self, cls: type) -> None:
        declared = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        self._cls = cls
        self._factories = [
            (field.name, field.default_factory)
            for field in declared
            if field.default_factory is not dataclasses.MISSING
        ]
        # An unpriced cost is null on the wire, but handlers format it as a float.
        self._floats = [(f.name, f.default) for f in declared if isinstance(f.default, float)]
        self._slots = declared if hasattr(cls, "__slots__") else None
        self._usages = [field.name for field in declared if field.name in _USAGE_FIELDS]
        if self._usages:
            theirs = is_from_lauren(cls)
            usage_class = importlib.import_module("lauren_ai").TokenUsage if theirs else Usage
            self._usage_builder: _Builder = _Builder(usage_class)

    def build(self, fields: dict[str, Any]) -> object:
        for name, factory in self._factories:
            if fields.get(name) is None:
                fields[name] = factory()
        for name, default in self._floats:
            value = fields.get(name)
            fields[name] = default if value is None else float(value)
        for name in self._usages:
            if isinstance(fields.get(name), dict):
                fields[name] = self._usage_builder.build(fields[name])
        event: object = object.__new__(self._cls)
        if self._slots is None:
            object.__setattr__(event, "__dict__", fields)
        else:
            for slot in self._slots:
                unset = None if slot.default is dataclasses.MISSING else slot.default
                object.__setattr__(event, slot.name, fields.get(slot.name, unset))
        return event


@functools.lru_cache(maxsize=1000)
def _builder_for(event_type: type | str, bus_class: type) -> _Builder:
    return _Builder(
        _class_named(event_type, bus_class) if isinstance(event_type, str) else event_type
    )


def decode(line: str, event_type: type | str, bus_class: type) -> object:
    """The event for a handler that is registered for `event_type` on such a bus."""
    return _builder_for(event_type, bus_class).build(_parse(line.lstrip())[0])
