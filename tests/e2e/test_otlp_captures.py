"""Requests that real SDKs sent, against what really happened in each."""

import gzip
import json
import socket
from collections import Counter
from pathlib import Path

import pytest
from amended import final
from otlp_sender import EVENTS_TO_FILE, events_of, of_type, run_requests, send
from otlp_wire import decode, one_by_one

CAPTURES = Path(__file__).parent / "data/captures"
NAMES = sorted(path.parent.name for path in CAPTURES.glob("*/expected.json"))
TOKENS = {
    "uncached_input": "input_tokens",
    "cache_read": "cache_read_tokens",
    "cache_write": "cache_write_tokens",
    "output": "output_tokens",
    "reasoning": "reasoning_tokens",
}

# Where a producer sends less than what happened: the figures that its requests do hold.
NO_DETAILS = {"cache_read": 0, "reasoning": 0}
ON_THE_WIRE = {
    "litellm-one-app-span": {
        "uncached_input": 1508,
        "cache_read": 1152,
        "output": 200,
        "reasoning": 16,
        "calls": 2,
        "failed": 0,
    },
    "openllmetry-js-0.14": {
        **NO_DETAILS,
        "uncached_input": 4045,
        "cache_write": 0,
        "output": 573,
        "calls": 9,
        "failed": 1,
    },
    "openllmetry-js": {
        "uncached_input": 8018,
        "cache_read": 5615,
        "output": 882,
        "reasoning": 0,
        "calls": 13,
        "failed": 1,
        "tools": 3,
    },
    "openllmetry-py": {"output": 603, "reasoning": 224},
    "otel-js-openai": {**NO_DETAILS, "uncached_input": 10392},
    "otel-js-openai-json": {**NO_DETAILS, "uncached_input": 10392},
    "otel-js-openai-retry": {**NO_DETAILS, "uncached_input": 5196},
    "otel-js-openai-stream-no-usage": {**NO_DETAILS, "uncached_input": 0, "output": 0},
    "otel-py-openai-latest": {**NO_DETAILS, "uncached_input": 5196},
    "vercel-ai-5": {"uncached_input": 8160, "cache_read": 7919, "reasoning": 32},
    "vercel-ai-7": {"reasoning": 0},
}


def truth(name):
    return json.loads((CAPTURES / name / "expected.json").read_text())


def expected_figures(name):
    happened = truth(name)
    has_runs = happened["tools_and_runs_instrumented"]
    return {
        **{ours: happened["totals"][ours + "_tokens"] for ours in TOKENS},
        "calls": len(happened["model_calls"]),
        "failed": sum(not call["success"] for call in happened["model_calls"]),
        "tools": len(happened["tool_calls"]) if has_runs else 0,
        "runs": len(happened["agent_runs"]) if has_runs else 0,
        **ON_THE_WIRE.get(name, {}),
    }


def figures(events):
    events = final(events)
    count = Counter(event["type"] for event in events)
    usages = [call["usage"] for call in of_type(events, "ModelCallComplete") if call["usage"]]
    assert count["ModelCallStarted"] == count["ModelCallComplete"] + count["ModelCallFailed"]
    assert count["ToolCallStarted"] == count["ToolCallComplete"]
    return {
        **{ours: sum(usage[field] for usage in usages) for ours, field in TOKENS.items()},
        "calls": count["ModelCallStarted"],
        "failed": count["ModelCallFailed"],
        "tools": count["ToolCallComplete"],
        "runs": count["AgentRunComplete"],
    }


def bodies(name):
    """Each request's path, file and bytes."""
    for request in truth(name)["requests"]:
        yield request["path"], request["file"], (CAPTURES / name / request["file"]).read_bytes()


def json_requests(name):
    for path, file, body in bodies(name):
        plain = gzip.decompress(body) if file.endswith(".gz") else body
        if path != "/v1/metrics":
            yield json.loads(plain) if ".json" in file else decode(plain, Path(path).name)


def singles(name):
    return [single for request in json_requests(name) for single in one_by_one(request)]


def post_as_captured(host, name):
    for path, file, body in bodies(name):
        headers = {
            "Content-Type": "application/json" if ".json" in file else "application/x-protobuf",
            "Content-Encoding": "gzip" if file.endswith(".gz") else "identity",
        }
        assert host.request("POST", path, body, headers) in [(200, b""), (200, b"{}")]


def settled(events):
    """A file's lines are read together, so it needs fewer amendments. Starts never get one."""
    ends = [event for event in final(events) if not event["type"].endswith("Started")]
    return sorted(ends, key=lambda event: event["id"])


@pytest.mark.parametrize("name", NAMES)
def test_capture_gives_what_happened_in_both_encodings(make_host, name):
    host = make_host("daemon").configure(EVENTS_TO_FILE).start()
    post_as_captured(host, name)
    events = events_of(host)
    assert figures(events) == expected_figures(name)
    assert settled(run_requests(make_host("file"), json_requests(name))) == settled(events)

    stored = b"".join(path.read_bytes() for path in host.folder.glob("state/journal/*"))
    assert events[0]["trace_id"].encode() in stored
    assert not any(text in stored for text in (b"Oslo", b"Sunny", b"A17", b"rate limit"))


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("name", NAMES)
def test_capture_gives_the_same_when_spans_come_one_by_one(host, name, order):
    assert figures(run_requests(host, order(singles(name)))) == expected_figures(name)


@pytest.mark.parametrize("requests", [json_requests, singles])
@pytest.mark.parametrize(
    "name", ["pydantic-ai", "openinference-js", "vercel-ai-7-legacy", "vercel-ai-7-unbatched"]
)
def test_runs_have_the_totals_of_their_own_calls(host, name, requests):
    runs = of_type(final(run_requests(host, requests(name))), "AgentRunComplete")
    assert [
        (run["agent_name"], run["turns"], run["stop_reason"] != "error")
        + tuple((run["total_usage"] or {}).get(field, 0) for field in TOKENS.values())
        for run in sorted(runs, key=lambda run: run["ts"])
    ] == [
        (run["name"], run["turns"], run["success"])
        + tuple(run[f"{ours}_tokens"] for ours in TOKENS)
        for run in truth(name)["agent_runs"]
    ]


@pytest.mark.parametrize("name", ["pydantic-ai", "openinference-js", "vercel-ai-5", "vercel-ai-7"])
def test_calls_and_tools_carry_their_run(host, name):
    events = settled(run_requests(host, json_requests(name)))
    runs = {run["agent_id"]: run for run in of_type(events, "AgentRunComplete")}
    traces = {run["trace_id"] for run in runs.values()}
    in_runs = [event for event in events if event["trace_id"] in traces]
    assert len(in_runs) >= 10
    for event in in_runs:
        run = runs[event["agent_id"]]
        assert event["trace_id"] == run["trace_id"]
        assert event.get("agent_name", run["agent_name"]) == run["agent_name"]
    assert Counter(
        (tool["tool_name"], tool["success"]) for tool in of_type(events, "ToolCallComplete")
    ) == Counter((tool["name"], tool["success"]) for tool in truth(name)["tool_calls"])


@pytest.mark.parametrize(
    ("name", "source", "total"),
    [
        ("anthropic-sdk-js", "computed", 0.0149955),
        ("openinference-js", "computed", 2 * 0.0011974 + 0.0149955),
        ("vercel-ai-7", "computed", 2 * 0.0011974 + 0.0149955),
        ("vercel-ai-7-legacy", "computed", 0.0011974 + 0.0149955),
        ("litellm", "reported", 0.0011974 + 0.0149955),
        ("pydantic-ai", "reported", 0.0011974 + 0.0149955),
        ("otel-py-openai-latest", "guessed", 0.001975),
        ("otel-js-openai-stream-no-usage", "unpriced", 0),
    ],
)
def test_costs_say_how_sure_they_are(host, name, source, total):
    calls = of_type(final(run_requests(host, json_requests(name))), "ModelCallComplete")
    assert {call["cost_source"] for call in calls} == {source}
    assert sum(call["cost_usd"] or 0 for call in calls) == pytest.approx(total, abs=1e-12)


@pytest.mark.parametrize("name", ["otel-js-openai", "vercel-ai-5"])
def test_chunked_requests_as_they_were_on_the_socket(host, name):
    host.configure(EVENTS_TO_FILE).start()
    with socket.create_connection(("127.0.0.1", host.port), timeout=30) as connection:
        for file in sorted((CAPTURES / name).glob("*.http")):
            connection.sendall(file.read_bytes())
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
    assert figures(events_of(host)) == expected_figures(name)


@pytest.mark.parametrize("name", ["openinference-js", "vercel-ai-7-unbatched"])
def test_a_restart_in_the_middle_of_a_run_changes_no_total(make_host, name):
    def totals(events):
        runs = of_type(final(events), "AgentRunComplete")
        return [(run["agent_id"], run["turns"], run["total_cost_usd"]) for run in runs]

    requests = singles(name)
    host = make_host("daemon").configure(EVENTS_TO_FILE).start()
    for number, request in enumerate(requests):
        send(host, request)
        if number % 7 == 3:
            host.kill()
            send(host.start(), request)
    events = events_of(host)
    assert figures(events) == expected_figures(name)
    assert totals(events) == totals(run_requests(make_host("file"), requests))
