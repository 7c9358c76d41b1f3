"""Builds OTLP requests in their JSON form, and converts between that and protobuf."""

import base64
import struct

# For each message, its fields by number: name and type. A list marks a repeated field.
MESSAGES = {
    "traces": {1: ("resourceSpans", ["ResourceSpans"])},
    "logs": {1: ("resourceLogs", ["ResourceLogs"])},
    "ResourceSpans": {1: ("resource", "Resource"), 2: ("scopeSpans", ["ScopeSpans"])},
    "ResourceLogs": {1: ("resource", "Resource"), 2: ("scopeLogs", ["ScopeLogs"])},
    "ScopeSpans": {1: ("scope", "Scope"), 2: ("spans", ["Span"])},
    "ScopeLogs": {1: ("scope", "Scope"), 2: ("logRecords", ["LogRecord"])},
    "Resource": {1: ("attributes", ["KeyValue"])},
    "Scope": {1: ("name", "text"), 2: ("version", "text")},
    "Span": {
        1: ("traceId", "id"),
        2: ("spanId", "id"),
        4: ("parentSpanId", "id"),
        5: ("name", "text"),
        6: ("kind", "int"),
        7: ("startTimeUnixNano", "time"),
        8: ("endTimeUnixNano", "time"),
        9: ("attributes", ["KeyValue"]),
        11: ("events", ["Event"]),
        13: ("links", ["Link"]),
        15: ("status", "Status"),
    },
    "Event": {1: ("timeUnixNano", "time"), 2: ("name", "text"), 3: ("attributes", ["KeyValue"])},
    "Link": {1: ("traceId", "id"), 2: ("spanId", "id")},
    "Status": {2: ("message", "text"), 3: ("code", "int")},
    "LogRecord": {
        1: ("timeUnixNano", "time"),
        5: ("body", "AnyValue"),
        6: ("attributes", ["KeyValue"]),
        9: ("traceId", "id"),
        10: ("spanId", "id"),
        11: ("observedTimeUnixNano", "time"),
        12: ("eventName", "text"),
    },
    "KeyValue": {1: ("key", "text"), 2: ("value", "AnyValue")},
    "AnyValue": {
        1: ("stringValue", "text"),
        2: ("boolValue", "bool"),
        3: ("intValue", "int"),
        4: ("doubleValue", "double"),
        5: ("arrayValue", "Array"),
        6: ("kvlistValue", "Map"),
        7: ("bytesValue", "bytes"),
    },
    "Array": {1: ("values", ["AnyValue"])},
    "Map": {1: ("values", ["KeyValue"])},
    "response": {1: ("partialSuccess", "PartialSuccess")},
    "PartialSuccess": {1: ("rejected", "int"), 2: ("errorMessage", "text")},
}

# For each scalar type: its wire type, and how to get from and to what is on the wire.
SCALARS = {
    "text": (2, bytes.decode, lambda text: text.encode(errors="surrogateescape")),
    "id": (2, bytes.hex, bytes.fromhex),
    "bytes": (2, lambda data: base64.b64encode(data).decode(), base64.b64decode),
    "int": (0, lambda number: number - (number >> 63 << 64), lambda value: int(value) % 2**64),
    "bool": (0, bool, int),
    "time": (1, lambda data: str(*struct.unpack("<Q", data)), lambda t: struct.pack("<Q", int(t))),
    "double": (1, lambda data: struct.unpack("<d", data)[0], lambda x: struct.pack("<d", x)),
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def read_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def wire_fields(data):
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        if tag & 7 == 0:
            value, at = read_varint(data, at)
        else:
            size, at = read_varint(data, at) if tag & 7 == 2 else ({1: 8, 5: 4}[tag & 7], at)
            value, at = data[at : at + size], at + size
        yield tag >> 3, value


def decode(data, message):
    found = {}
    for number, value in wire_fields(data):
        name, kind = MESSAGES[message].get(number, (None, None))
        if isinstance(kind, list):
            found.setdefault(name, []).append(decode(value, kind[0]))
        elif name:
            found[name] = SCALARS[kind][1](value) if kind in SCALARS else decode(value, kind)
    return found


def encode_field(number, kind, value):
    wire = SCALARS[kind][0] if kind in SCALARS else 2
    data = SCALARS[kind][2](value) if kind in SCALARS else encode(value, kind)
    if wire == 0:
        return varint(number << 3) + varint(data)
    return varint(number << 3 | wire) + (varint(len(data)) if wire == 2 else b"") + data


def encode(fields, message):
    parts = []
    for number, (name, kind) in MESSAGES[message].items():
        if isinstance(kind, list):
            parts += [encode_field(number, kind[0], item) for item in fields.get(name, [])]
        elif name in fields:
            parts.append(encode_field(number, kind, fields[name]))
    return b"".join(parts)


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": attributes(value)}}
    names = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}
    return {names[type(value)]: value}


def attributes(pairs):
    return [{"key": key, "value": any_value(value)} for key, value in pairs.items()]


NESTING = {
    "traces": ("resourceSpans", "scopeSpans", "spans"),
    "logs": ("resourceLogs", "scopeLogs", "logRecords"),
}


def signal_of(request):
    return "logs" if "resourceLogs" in request else "traces"


def export(items, signal="traces", scope="test", resource=None):
    """A request with these spans or log records."""
    resources, scopes, leaves = NESTING[signal]
    group = {
        "resource": {"attributes": attributes({"service.name": "shop", **(resource or {})})},
        scopes: [{"scope": {"name": scope}, leaves: items}],
    }
    return {resources: [group]}


def one_by_one(request):
    """A request for each span or log record, in the order in which they ended."""
    resources, scopes, leaves = NESTING[signal_of(request)]
    singles = [
        (item, {resources: [{**resource, scopes: [{**scope, leaves: [item]}]}]})
        for resource in request[resources]
        for scope in resource[scopes]
        for item in scope[leaves]
    ]

    def ended(item):
        """Clocks are rounded, so a span's own time can lie before its last child's."""
        children = [
            other for other, _ in singles if other.get("parentSpanId", "") == item.get("spanId")
        ]
        return max([int(item.get("endTimeUnixNano", 0))] + [ended(child) + 1 for child in children])

    return [single for _, single in sorted(singles, key=lambda pair: ended(pair[0]))]
