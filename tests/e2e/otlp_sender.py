"""Makes spans and log records, and gives them to a host."""

import json

from otlp_wire import attributes, encode, signal_of

EVENTS_TO_FILE = "[plugin jsonl]\nfile = events.jsonl\n"
START_NS = 1_790_000_000 * 10**9
PROTOBUF = {"Content-Type": "application/x-protobuf"}
JSON = {"Content-Type": "application/json"}


def span_id(number):
    return f"{number:016x}"


def span(number, pairs=None, parent=0, trace=1, during=(0, 1), **fields):
    """`during` is in seconds."""
    return {
        "traceId": f"{trace:032x}",
        "spanId": span_id(number),
        "parentSpanId": span_id(parent) if parent else "",
        "name": "span",
        "startTimeUnixNano": str(START_NS + int(during[0] * 10**9)),
        "endTimeUnixNano": str(START_NS + int(during[1] * 10**9)),
        "attributes": attributes(pairs or {}),
        **fields,
    }


def chat(number, more=None, cost=None, **options):
    pairs = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "claude-sonnet-4-5"}
    if cost:
        pairs["gen_ai.usage.cost"] = cost
    return span(number, {**pairs, **(more or {})}, **options)


def tool(number, more=None, **options):
    pairs = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search"}
    return span(number, {**pairs, **(more or {})}, **options)


def agent(number, name, **options):
    pairs = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(number, pairs, **options)


def usage(prompt, output=0, read=None, write=None):
    counts = {
        "gen_ai.usage.input_tokens": prompt,
        "gen_ai.usage.output_tokens": output,
        "gen_ai.usage.cache_read.input_tokens": read,
        "gen_ai.usage.cache_write.input_tokens": write,
    }
    return {key: count for key, count in counts.items() if count is not None}


def log(name, pairs, **fields):
    record = {"attributes": attributes({"event.name": name, **pairs})}
    return {"timeUnixNano": str(START_NS), **record, **fields}


def send(host, request, headers=PROTOBUF, status=200):
    """Posts a request to the daemon, and returns the reply's body."""
    signal = signal_of(request)
    body = encode(request, signal) if headers == PROTOBUF else json.dumps(request).encode()
    got, reply = host.request("POST", f"/v1/{signal}", body, headers)
    assert got == status, reply
    return reply


def events_of(host):
    """What EVENTS_TO_FILE has written, once the daemon has caught up."""
    host.drain()
    return host.read_json("events.jsonl")


def run_requests(host, requests, sections=""):
    """The events that `signalbus run` makes of a file of requests."""
    host.configure(EVENTS_TO_FILE + sections).run(list(requests))
    return host.read_json("events.jsonl")


def of_type(events, name):
    return [event for event in events if event["type"] == name]
