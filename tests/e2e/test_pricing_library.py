"""The bundled prices and the engine against the library that they come from, on every model."""

import json
import random
import re
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from importlib.metadata import version
from pathlib import Path

from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.data_units import unit_data
from genai_prices.types import ModelPrice, StartDateConstraint, TieredPrices
from harness import ROOT, parse_lines

MONDAY = datetime(2027, 6, 7, 12, tzinfo=UTC)
PICO = Decimal("1e-12")
# Where the table is known not to have the rate that is billed.
KNOWN_GAPS = (
    r"^doubtful rate: requests in perplexity:|^no rate for unit: output_(audio|image)_tokens .*-\1"
)
UNIT_OF_KEY = {unit["price_key"]: name for name, unit in unit_data.items()}
WHOLES = {
    name: [
        whole
        for whole, other in unit_data.items()
        if other["dimensions"].items() <= unit["dimensions"].items()
    ]
    for name, unit in unit_data.items()
}


def wire_usage(counts):
    """The library's counts, each of which includes its parts, in the form that we write."""
    units = dict(counts)
    usage = {
        field: units.pop(field, 0)
        for field in ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    }
    usage["input_tokens"] -= usage["cache_read_tokens"] + usage["cache_write_tokens"]
    usage["cache_write_1h_tokens"] = units.pop("cache_write_1h_tokens", 0)
    usage["reasoning_tokens"] = units.pop("output_reasoning_tokens", 0)
    usage["web_searches"] = units.pop("web_searches", 0)
    units.pop("cache_write_5m_tokens", None)
    return {**usage, "units": units} if units else usage


def counts_for(units, rng):
    """Some of each unit that is in no narrower one."""
    counts = {}
    for unit in sorted(set(units) - {"requests"}):
        amount = rng.randint(1, 3000)
        if unit.endswith("_seconds"):
            amount = rng.choice([amount, 3]) + 0.25
        for whole in WHOLES[unit]:
            counts[whole] = counts.get(whole, 0) + amount
    return counts


def texts_of(rule):
    [value] = vars(rule).values()
    if isinstance(value, str):
        return [value]
    parts = [texts_of(part) for part in value]
    return [text for part in parts for text in part] + ["-".join(part[0] for part in parts)]


def name_of(provider, model):
    """A name that the library takes for this model. None if earlier models take them all."""
    texts = [model.id, *texts_of(model.match)]
    texts += [text.strip("^$").replace("\\.", ".") for text in texts]
    names = (start + text for start in ("", "us.", "global.") for text in texts)
    return next((name for name in names if provider.find_model(name) is model), None)


def times_for(model):
    """Both sides of every moment at which its prices change."""
    periods = [] if isinstance(model.prices, ModelPrice) else model.prices
    edges = set()
    for constraint in (entry.constraint for entry in [*periods, *(model.price_variants or [])]):
        if isinstance(constraint, StartDateConstraint):
            edges.add(datetime.combine(constraint.start_date, datetime.min.time(), UTC))
        elif constraint:
            edges |= {datetime.combine(MONDAY, time) for time in vars(constraint).values()}
    return sorted({MONDAY, *edges, *(edge - timedelta(seconds=1) for edge in edges)})


def usages_for(prices, rng):
    """Every priced unit at once, and both sides of each long-context threshold."""
    rates = {key: rate for key, rate in vars(prices).items() if rate is not None}
    counts = counts_for([UNIT_OF_KEY[key] for key in rates or ["input_mtok"]], rng)
    tiered = [rate for rate in rates.values() if isinstance(rate, TieredPrices)]
    starts = sorted({tier.start for rate in tiered for tier in rate.tiers})
    return [counts or {"input_tokens": 0}] + [
        {**counts, "input_tokens": start + more} for start in starts for more in (0, 1)
    ]


def case(provider, name, ts, counts, context):
    """An event, and the library's cost and entry for it."""
    usage = wire_usage(counts)
    event = {"type": "ModelCallComplete", "provider": provider, "model": name, "usage": usage}
    event["ts"] = ts.isoformat()
    for key, value in context.items():
        if key in ("service_tier", "processing", "route"):
            event["service_tier"] = value
        else:
            usage.setdefault("conditions", {})[key] = value
    try:
        price = calc_price(
            Usage(**counts),
            name.strip(),
            provider_id=provider,
            genai_request_timestamp=ts,
            price_context=context,
        )
    except LookupError:
        return event, (None, None)
    entry = f"{price.provider.id}:{price.model.id}"
    return event, (price.total_price.quantize(PICO, ROUND_HALF_UP), entry)


def cases_for(provider, model, name, rng):
    whens = {tuple(variant.when.items()) for variant in model.price_variants or []}
    for context in [{}, *map(dict, sorted(whens))]:
        for ts in times_for(model):
            for counts in usages_for(model.get_prices(ts, context), rng):
                yield case(provider.id, name, ts, counts, context)


def run(host, cases):
    written = host.configure("[plugin jsonl]\nfile = -").run(event for event, _ in cases).stdout
    assert host.run(written).stdout == written
    return parse_lines(written, parse_float=Decimal)


def outcome(event):
    return event["cost_usd"], event.get("priced_as")


def test_the_bundled_file_is_the_release_that_is_compared():
    table = json.loads((ROOT / "conf/prices/prices.json").read_text())
    assert table["source"] == f"genai-prices {version('genai-prices')}"
    assert table["units"] == unit_data


def test_every_model_costs_what_the_library_says(host):
    rng = random.Random(1)
    named = [(p, model, name_of(p, model)) for p in providers for model in p.models]
    assert [(p.id, model.id) for p, model, name in named if not name] == []
    cases = [each for row in named for each in cases_for(*row, rng)]
    events = run(host, cases)
    wrong = [(*c, e) for c, e in zip(cases, events, strict=True) if outcome(e) != c[1]]
    assert wrong[:3] == []

    # Before a variant's first day, its condition has no rates. By this day all have begun.
    notes = {
        event["cost_note"]
        for (sent, _), event in zip(cases, events, strict=True)
        if sent["ts"] == MONDAY.isoformat() and event["cost_source"] != "computed"
    }
    assert [note for note in notes if not re.search(KNOWN_GAPS, note)] == []


def test_names_that_producers_send_find_the_librarys_entry(host):
    rows = parse_lines((Path(__file__).parent / "data/prices/names.jsonl").read_text())
    counts = {"input_tokens": 1000}
    cases = [case(row["provider"], row["model"], MONDAY, counts, {}) for row in rows]
    for row, (_, expected), event in zip(rows, cases, run(host, cases), strict=True):
        if expected[1]:
            note = event.get("cost_note")
            assert outcome(event) == expected, row
            assert not note or re.search(
                KNOWN_GAPS + "|^missing count: input_(audio|image|video)", note
            ), row
        else:
            assert event["cost_source"] != "computed", row
