"""Compares what the host made of a producer's exports with what the model server billed."""

import gzip
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

from amended import final
from otlp_sender import EVENTS_TO_FILE, of_type
from otlp_wire import decode

RECORDINGS = Path(__file__).parent / "data/producers"
PLUGINS = EVENTS_TO_FILE + "[plugin ledger]\nfile = ledger.db\n"
COUNTS = ("input", "cache_read", "cache_write", "output")


def load(folder):
    """A recording's requests, and its truth."""
    requests = [
        decode(gzip.decompress(path.read_bytes()), path.name.split("-")[1].removesuffix(".pb.gz"))
        for path in sorted(folder.glob("*.pb.gz"))
    ]
    return requests, json.loads((folder / "truth.json").read_text())


def shows(truth, what):
    return truth.get("observable", {}).get(what, True)


def check_calls(calls, truth):
    billed = [tuple(call[count] for count in COUNTS) for call in truth["calls"]]
    if not shows(truth, "cache_counts"):
        billed = [(sum(call[:3]), 0, 0, call[3]) for call in billed]
        assert {call["cost_source"] for call in calls} == {"guessed"}
    if not shows(truth, "cache_writes"):
        billed = [(call[0] + call[2], call[1], 0, call[3]) for call in billed]
    if not shows(truth, "cached_input"):
        billed = [(call[0], 0, 0, call[3]) for call in billed]
    if truth.get("cost_note") == "doubtful count: calls":
        billed = [tuple(map(sum, zip(*billed, strict=True)))]
    got = [tuple((call["usage"] or {}).get(f"{c}_tokens") for c in COUNTS) for call in calls]
    if not shows(truth, "true_output"):
        got, billed = ([call[:3] for call in side] for side in (got, billed))
    assert Counter(got) == Counter(billed)


def check_cost(rows, calls, truth):
    assert sum(row["calls"] for row in rows) == len(calls)
    if truth["total"]["cost_usd"] and shows(truth, "cache_counts"):
        assert {call.get("cost_note") for call in calls} == {truth.get("cost_note")}
        sources = {"guessed"} if "cost_note" in truth else {"computed", "reported"}
        assert {call["cost_source"] for call in calls} <= sources
        if not all(shows(truth, what) for what in ("cache_writes", "cached_input", "true_output")):
            return
        for costs in (calls, rows):
            total = sum(Decimal(str(one["cost_usd"])) for one in costs)
            assert total == Decimal(truth["total"]["cost_usd"])


def check_runs(runs, calls, truth):
    names = [run["agent"] for run in truth["runs"]] if shows(truth, "run") else []
    assert sorted(run["agent_name"] for run in runs) == sorted(names)
    for run in runs:
        own = [call for call in calls if call["agent_id"] == run["agent_id"]]
        assert {call["agent_name"] for call in own} <= {run["agent_name"]}
        assert run["turns"] == len(own)
        assert round((run["total_cost_usd"] or 0) - sum(c["cost_usd"] or 0 for c in own), 12) == 0
    assert not runs or sum(run["turns"] for run in runs) == len(calls)


def replay(host, requests):
    """What a fresh host makes of the requests: its events in the end, and its report's rows."""
    host.configure(PLUGINS).run(requests)
    report = host.command("report", "--by", "service,agent", "--format", "json").stdout
    return final(host.read_json("events.jsonl")), json.loads(report)["rows"]


def check(events, rows, truth):
    calls = of_type(events, "ModelCallComplete")
    check_calls(calls, truth)
    check_cost(rows, calls, truth)
    check_runs(of_type(events, "AgentRunComplete"), calls, truth)
    tools = [tool["tool"] for tool in truth["tools"]] if shows(truth, "tools") else []
    assert sorted(t["tool_name"] for t in of_type(events, "ToolCallComplete")) == sorted(tools)
    assert not any("Oslo" in json.dumps(event) for event in events)
