"""The bundled prices against the answers of the library that they come from."""

import json
from decimal import Decimal
from pathlib import Path

from harness import parse_lines

DATA = Path(__file__).parent / "data" / "prices"
CASES = [
    json.loads(line)
    for name in ("cases.jsonl", "cases-variants.jsonl")
    for line in (DATA / name).read_text().splitlines()
]


def event_of(case):
    event = {key: case[key] for key in ("provider", "model", "ts", "usage")}
    tier = next(iter(case.get("context", {}).values()), None)
    return {"type": "ModelCallComplete", "service_tier": tier, **event}


def run_cases(host):
    host.configure("[plugin jsonl]\nfile = -")
    return host.run(map(event_of, CASES)).stdout


def agrees(case, event):
    got = event["cost_usd"], event.get("priced_as")
    if case["expected_usd"] is not None:
        return got == (Decimal(case["expected_usd"]), case["matched"])
    may_guess = case["kind"] == "real"
    return got == (None, None) or (may_guess and event["cost_source"] == "guessed")


def test_every_case_has_its_exact_cost_and_entry(host):
    events = parse_lines(run_cases(host), parse_float=Decimal)
    assert len(events) == 400
    assert [pair for pair in zip(CASES, events, strict=True) if not agrees(*pair)] == []


def test_real_spellings_are_computed(host):
    events = parse_lines(run_cases(host))
    sources = {
        event["cost_source"]
        for case, event in zip(CASES, events, strict=True)
        if case["kind"] in ("real", "spelling", "case") and case["matched"]
    }
    assert sources == {"computed"}


def test_our_own_output_reads_back_unchanged(host):
    first = run_cases(host)
    assert host.run(first).stdout == first
