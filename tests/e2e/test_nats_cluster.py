"""Two edge hosts and two central hosts on a cluster, while one of each kind is killed."""

import contextlib
import re
from collections import Counter
from decimal import Decimal

from harness import wait_for
from load import Load
from nats_broker import cluster

COUNTERS = """
[plugin jsonl]
file = out
on = ModelCallComplete
[plugin cost-logger]
file = costs
"""


def test_every_acknowledged_event_counts_once(tmp_path, make_host, long):
    edges = [make_host(f"edge{n}") for n in range(2)]
    centrals = [make_host(f"central{n}") for n in range(2)]

    def counts():
        return [central.read("out").count("\n") for central in centrals]

    def wait_for_progress():
        before = counts()
        wait_for(lambda: all(now > before[n] + 500 for n, now in enumerate(counts())), 60)

    with cluster(tmp_path) as nodes:
        shared = {"servers": ", ".join(node.url for node in nodes), "partitions": 4}
        for edge in edges:
            edge.configure(nodes[0].section("nats-out", on="ModelCallComplete", **shared)).start()
        for central, share in zip(centrals, ["0-1", "2-3"], strict=True):
            central.configure(nodes[0].section("nats-in", consume=share, **shared) + COUNTERS)
            central.start()

        # The four runs fall into the four partitions, and each edge feeds all of them.
        loads = [
            Load(edge, threads=1, pause=0.02, service=f"{edge.folder.name}-{run}", agent_id=run)
            for edge in edges
            for run in "abcd"
        ]
        with contextlib.ExitStack() as running:
            for load in loads:
                running.enter_context(load)
            for turn in range(6 if long else 1):
                wait_for_progress()
                name = wait_for(lambda: nodes[0].stream().get("cluster", {}).get("leader"), 60)
                leader = next(node for node in nodes if node.folder.name == name)
                for victim in leader, edges[turn % 2], centrals[turn % 2]:
                    victim.kill()
                edges[turn % 2].start()
                centrals[turn % 2].start()
                wait_for_progress()  # On two nodes.
                leader.start()

        sent = Counter((load.fields["service"], n) for load in loads for n in load.acknowledged)
        for edge in edges:
            edge.drain()
        wait_for(lambda: sum(counts()) >= len(sent), 60)
        # A second copy would still be in the stream.
        wait_for(lambda: nodes[0].messages() == 0, 60)
        assert nodes[0].stream()["config"]["num_replicas"] == 3
        for central in centrals:
            central.drain()
            assert central.stop() == 0

    archives = [central.read_json("out") for central in centrals]
    assert Counter((e["service"], e["id"]) for archive in archives for e in archive) == sent
    assert [{e["agent_id"] for e in archive} for archive in archives] == [{"a", "b"}, {"c", "d"}]
    totals = [re.findall(r"\$([\d.]+)", central.read("costs"))[-1] for central in centrals]
    assert sum(map(Decimal, totals)) == Decimal("0.001") * len(sent)
    assert any(load.failures for load in loads)
