"""What transforms add to the file job, on events that have a service and a user."""

import random
import resource
from functools import partial
from pathlib import Path

from harness import BINARY
from job_file import COST_LOG
from measure import Bench, seconds

SERVICES = [f"service-{number}" for number in range(40)]
THREE = """
[transform cards]
remove = input.card, error
hash = labels.user
[transform teams]
lookup.labels.team = service, teams.csv
set.labels.site = paris
[transform probes]
when = service == "probe"
drop = true
"""
CONFIGS = {
    "none": "",
    "three: remove and hash, look up and set, drop": THREE,
    "the three ready masks, on all text": "[transform m]\nmask = api_keys, cards, emails",
    "one pattern, on input": "[transform m]\nmask.input = /ACME-\\d+/",
}


def labelled_file(bench: Bench) -> Path:
    """Each run has one of 10,000 users. One run in 100 is a probe, one input in 20 has a card."""
    path = bench.folder / f"labelled-{bench.events}.jsonl"
    if path.exists():
        return path
    chance = random.Random(1)
    origins: dict[bytes, bytes] = {}
    with open(bench.event_file(), "rb") as events, open(path, "wb") as out:
        for line in events:
            agent_id = line.split(b'"agent_id":')[1][:32]
            if agent_id not in origins:
                service = "probe" if chance.random() < 0.01 else chance.choice(SERVICES)
                user = f"user-{chance.randrange(10_000)}"
                origins[agent_id] = f',"service":"{service}","labels":{{"user":"{user}"}}'.encode()
            card = b'"card":"4111111111111111",' if chance.random() < 0.05 else b""
            out.write(line[:-2].replace(b'"input":{', b'"input":{' + card))
            out.write(origins[agent_id] + b"}\n")
    return path


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rate(bench: Bench, sections: str, file: Path, by_cpu: bool) -> float:
    host = bench.host(f"{COST_LOG}\n{sections}")
    (host.folder / "teams.csv").write_text("".join(f"{name},team-{name}\n" for name in SERVICES))
    before = cpu_seconds()
    taken = seconds([BINARY, "run", "-c", host.ini, file])
    return bench.events / (cpu_seconds() - before if by_cpu else taken)


def run(bench: Bench) -> None:
    file = labelled_file(bench)
    for unit, by_cpu in ("events/s", False), ("per CPU s", True):
        measures = {name: partial(rate, bench, ini, file, by_cpu) for name, ini in CONFIGS.items()}
        bench.side_by_side(dict(measures), unit)
