"""What is left of some spans once all amendments are applied."""

import itertools
import json

from amended import final
from otlp_sender import of_type, run_requests
from otlp_wire import export


def outcome(host, *requests):
    """The calls, tools and runs that are left in the end."""
    events = final(run_requests(host, requests))
    kinds = ("ModelCallComplete", "ToolCallComplete", "AgentRunComplete")
    return [of_type(events, kind) for kind in kinds]


def in_every_order(host, reports):
    """The outcome of each order of (scope, span) pairs, each order under a service of its own."""
    orders = list(itertools.permutations(reports))
    requests = [
        export(
            [json.loads(json.dumps(item).replace("ORDER", str(number)))],
            scope=scope,
            resource={"service.name": f"order-{number}"},
        )
        for number, order in enumerate(orders)
        for scope, item in order
    ]
    parts = outcome(host, *requests)
    return [
        [[event for event in part if event["service"] == f"order-{number}"] for part in parts]
        for number in range(len(orders))
    ]
