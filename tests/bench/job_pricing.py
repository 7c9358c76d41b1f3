"""What working out every cost adds to a run over a file."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from harness import ROOT
from measure import Bench

SECTIONS = "[plugin cost-logger]\nfile = costs.log"
JUNK_NAMES = 100_000
PROVIDERS = ("", "openai", "aws", "openrouter")

Name = tuple[str, str]


def known_names(count: int) -> list[Name]:
    """Providers and models that the bundled file prices by the token, spread over all of it."""
    names = []
    for provider in json.loads((ROOT / "conf/prices/prices.json").read_text())["providers"]:
        for model in provider["models"]:
            rule = model["match"].get("or", [model["match"]])[0]
            if "equals" in rule and "output_mtok" in json.dumps(model["prices"]):
                names.append((provider["id"], rule["equals"]))
    return random.Random(1).sample(names, count)


def rewrite(bench: Bench, title: str, pick: Callable[[], Name], keep_costs: bool) -> Path:
    """The usual events with other models. Without costs, they hold zeros of the same length."""
    path = bench.folder / f"pricing-{title}-{bench.events}.jsonl"
    if path.exists():
        return path
    with bench.event_file().open() as events, path.with_suffix(".part").open("w") as out:
        for line in events:
            if '"ModelCallComplete"' in line or '"AgentRunComplete"' in line:
                event = json.loads(line)
                key = "cost_usd" if "usage" in event else "total_cost_usd"
                if "usage" in event:
                    event["provider"], event["model"] = pick()
                line = json.dumps(event, separators=(",", ":")) + "\n"
                cost = repr(event[key])
                if not keep_costs:
                    line = line.replace(f'"{key}":{cost}', f'"{key}":{"0.".ljust(len(cost), "0")}')
            out.write(line)
    return path.with_suffix(".part").rename(path)


def run(bench: Bench) -> None:
    names = known_names(500)
    junk = [(provider, f"tuned-{n}") for n in range(JUNK_NAMES // 4) for provider in PROVIDERS]

    def seconds(title: str, choices: list[Name], keep_costs: bool = False) -> float:
        chance = random.Random(2)
        file = rewrite(bench, title, lambda: chance.choice(choices), keep_costs)
        return bench.run_seconds(SECTIONS, file)

    reported = seconds("reported", names, keep_costs=True)
    bench.show("every cost reported", bench.events / reported, "events/s")
    for what, taken in [
        ("every cost computed, 500 model names", seconds("computed", names)),
        ("every cost unpriced, 100,000 unknown names", seconds("junk", junk)),
    ]:
        bench.show(what, bench.events / taken, "events/s", f"{taken / reported - 1:+.0%} time")
