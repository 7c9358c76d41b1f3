"""Every total ends with the same figures, in any order of arrival and through kills."""

import json
import random
import re
import time
from collections import Counter
from decimal import Decimal

import pytest
from harness import call, wait_for
from ledger_tools import NOON, grouped, query, run_end, tool
from nats_broker import Node
from test_budget_daemon import spent
from test_prometheus import Metrics

AGENTS = ["planner", "coder", "critic"]
TEAMS = ["search", "ads"]
MODELS = ["small", "large"]
RATES = {"input_tokens": 4, "cache_read_tokens": 1, "output_tokens": 10}
PRICES = "".join(f"[price {model}]\ninput = 4\ncache_read = 1\noutput = 10\n" for model in MODELS)
TOTALS = """
[plugin ledger]
file = ledger.db
[plugin cost-logger]
file = costs.log
[plugin prometheus]
[plugin agents]
use = budget
limit = 1000
by = agent
[plugin teams]
use = budget
limit = 1000
by = labels.team
[plugin runs]
use = budget
limit = 1000
by = run
[plugin search]
use = budget
limit = 1000
when = labels.team == "search"
"""
ARCHIVE = "[plugin jsonl]\nfile = archive.jsonl\n"


class Workload:
    """Reports of runs as they might come, and the dollars that are true."""

    def __init__(self, rng, runs):
        self.rng = rng
        self.events = []
        self.calls = 0
        self.true = {name: Counter() for name in ("agent", "team", "model", "run", "with_below")}
        for number in range(runs):
            self.add_run(NOON + 60 * number, rng.random() < 0.7)

    def new_id(self):
        return f"{self.rng.getrandbits(64):016x}"

    def add_run(self, start, is_traced, above=None):
        run = {"agent_id": self.new_id(), "agent_name": self.rng.choice(AGENTS)}
        run["team"] = above["team"] if above else self.rng.choice(TEAMS)
        run["trace"] = above["trace"] if above else self.new_id() * 2 if is_traced else None
        run["above"] = above
        for turn in range(self.rng.randint(1, 4)):
            self.add_call(run, start + 1 + 2 * turn)
        self.events.append(tool(id=self.new_id(), ts=start + 1, **self.place_in(run)))
        end = run_end(id=run["agent_id"], ts=start + (15 if above else 50), service="shop")
        end |= {"agent_id": run["agent_id"], "agent_name": run["agent_name"]}
        end |= {"labels": {"team": run["team"]}, "duration_ms": 15_000 if above else 50_000}
        if is_traced:
            end |= {"trace_id": run["trace"], "span_id": run["agent_id"]}
        if above:
            end["parent_span_id"] = above["agent_id"]
        self.events.append(end)
        if is_traced and not above and self.rng.random() < 0.4:
            self.add_run(start + 20, True, run)

    def place_in(self, run):
        if not run["trace"]:
            return {"service": "shop", "agent_id": run["agent_id"]}
        place = {"service": "shop", "agent_id": run["trace"], "trace_id": run["trace"]}
        return place | {"span_id": self.new_id(), "parent_span_id": run["agent_id"]}

    def add_call(self, run, ts):
        usage = {name: self.rng.randint(10, 9000) for name in RATES}
        whole = call(id=self.new_id(), ts=ts, model=self.rng.choice(MODELS), usage=usage)
        whole |= {"response_id": self.new_id(), "library": "sdk", "duration_ms": 900}
        whole |= self.place_in(run)
        del whole["cost_usd"]
        self.events += [whole, *self.copies_of(whole)]
        self.count(run, whole["model"], sum(usage[name] * RATES[name] for name in RATES))

    def copies_of(self, whole):
        usage = whole["usage"]
        if self.rng.random() < 0.3:
            yield whole | {"usage": usage | {"output_tokens": 1}}
        if self.rng.random() < 0.3:
            uncached = usage["input_tokens"] + usage["cache_read_tokens"]
            counts = {"input_tokens": uncached, "output_tokens": usage["output_tokens"]}
            other = {"id": self.new_id(), "library": "framework", "usage": counts}
            yield whole | other | ({"span_id": self.new_id()} if "span_id" in whole else {})

    def count(self, run, model, microdollars):
        cost = Decimal(microdollars) / 10**6
        self.calls += 1
        keys = {"agent": run["agent_name"], "team": run["team"], "model": model}
        for name, key in (keys | {"run": run["agent_id"], "with_below": run["agent_id"]}).items():
            self.true[name][key] += cost
        if run["above"]:
            self.true["with_below"][run["above"]["agent_id"]] += cost

    def expected(self):
        true = self.true
        return {
            "ledger by agent": true["agent"],
            "ledger by team": true["team"],
            "ledger by run": true["run"],
            "run totals": true["run"],
            "budget by agent": true["agent"],
            "budget by team": true["team"],
            "budget by run": true["with_below"],
            "budget with a filter": {"search": true["team"]["search"]},
            "metrics by agent": true["agent"],
            "metrics by model": true["model"],
            "calls": {"ledger": self.calls, "metrics": self.calls},
        }


def figures(host, work):
    """What each total says. Keys with nothing are left out."""
    host.drain()
    metrics = Metrics(host)

    def budget(name, field, keys, **more):
        return {key: spent(host, plugin=name, at=NOON, **{field: key}, **more) for key in keys}

    stated = query(host, "SELECT agent_id, stated_cost_picousd FROM runs")
    found = {
        "ledger by agent": grouped(host, "agent", "cost_usd"),
        "ledger by team": grouped(host, "labels.team", "cost_usd"),
        "ledger by run": grouped(host, "run", "cost_usd"),
        "run totals": {run: Decimal(picousd or 0) / 10**12 for run, picousd in stated},
        "budget by agent": budget("agents", "agent", [*AGENTS, "shop"], service="shop"),
        "budget by team": budget("teams", "labels.team", [*TEAMS, ""]),
        "budget by run": budget("runs", "run", work.true["run"]),
        "budget with a filter": budget("search", "labels.team", ["search"]),
        "metrics by agent": metrics.by("net_cost_usd", "agent"),
        "metrics by model": metrics.by("net_cost_usd", "model"),
        "calls": {
            "ledger": query(host, "SELECT count(*) FROM model_calls")[0][0],
            "metrics": metrics.total("net_model_calls"),
        },
    }
    return {name: {key: n for key, n in sums.items() if n} for name, sums in found.items()}


def assert_logged(host, work):
    """Stops the daemon, which prints the cost logger's totals."""
    host.stop()
    lines, _, totals = host.read("costs.log").partition("By model:\n")
    by_agent = re.findall(r"^  (\S+) +\$(\S+)", totals.partition("By agent:")[2], re.MULTILINE)
    assert {agent: Decimal(cost) for agent, cost in by_agent} == work.true["agent"]
    total = sum(work.true["agent"].values())
    assert f"Total: ${total:.6f} calls={work.calls} " in totals
    amounts = [re.search(r"(-?)\$([\d.]+)", line).expand(r"\1\2") for line in lines.splitlines()]
    assert sum(map(Decimal, amounts)) == total


def counters(host):
    host.drain("prometheus")
    return {
        (name, json.dumps(labels)): value
        for name, labels, value in Metrics(host).samples
        if labels.get("plugin") == "prometheus" and not re.match("signalbus_(net|plugin)_", name)
    }


def feed(host, events, rng, kills=3, after_each=lambda: None):
    """Posts them in a random order and in lots of random sizes, some twice."""
    events = events + rng.sample(events, len(events) // 10)
    rng.shuffle(events)
    cuts = sorted(rng.sample(range(1, len(events)), 12))
    fatal = rng.sample(cuts, kills)
    for start, end in zip([0, *cuts], [*cuts, len(events)], strict=True):
        host.post(events[start:end])
        if end in fatal:
            time.sleep(rng.random() * 0.02)
            host.kill()
            host.start()
        after_each()


def seeds(long):
    return range(1, 31 if long else 2)


def test_a_host_and_its_archive_read_again(make_host, long):
    for seed in seeds(long):
        rng = random.Random(seed)
        work = Workload(rng, 25)
        host = make_host(f"host{seed}").configure(PRICES + TOTALS + ARCHIVE).start()
        scrapes = []
        feed(host, work.events, rng, after_each=lambda h=host, s=scrapes: s.append(counters(h)))
        assert figures(host, work) == work.expected(), seed
        for earlier, later in zip(scrapes, scrapes[1:], strict=False):
            assert all(later[series] >= value for series, value in earlier.items()), seed
        assert Metrics(host).total("model_calls_total") == work.calls
        assert_logged(host, work)

        archive = host.read_json("archive.jsonl")
        assert any(event["type"] == "Amendment" for event in archive)
        for order in "kept", "shuffled":
            again = make_host(f"{order}{seed}").configure(TOTALS).start()
            if order == "kept":
                again.post(archive)
            else:
                feed(again, archive, rng, kills=1)
            assert figures(again, work) == work.expected(), (seed, order)
            assert_logged(again, work)


@pytest.mark.parametrize("shares", [["0-7"], ["0-3", "4-7"]])
def test_the_central_hosts_of_a_fleet(make_host, tmp_path, long, shares):
    for seed in seeds(long):
        rng = random.Random(seed)
        work = Workload(rng, 25)
        with Node(tmp_path / f"node{seed}") as node:
            node.start()
            edge = make_host(f"edge{seed}").configure(PRICES + node.section("nats-out")).start()
            centrals = [
                make_host(f"central{seed}-{share}")
                .configure(node.section("nats-in", consume=share) + TOTALS)
                .start()
                for share in shares
            ]

            def sometimes_kill(central=centrals[0], rng=rng):
                if rng.random() < 0.15:
                    central.kill()
                    central.start()

            feed(edge, work.events, rng, kills=2, after_each=sometimes_kill)
            edge.drain()
            wait_for(lambda node=node: node.messages() == 0, 60)
            together = {name: Counter() for name in work.expected()}
            for central in centrals:
                for name, sums in figures(central, work).items():
                    together[name].update(sums)
            assert together == work.expected(), seed
            for host in edge, *centrals:
                host.stop()
