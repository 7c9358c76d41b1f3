"""Prints a line for each model call that costs more than a limit.

An exception sets its event aside, and `raise signalbus.Retry("why")` gets it again later. An event
can come twice after a crash, with the same `signalbus_key`.
"""

import json
import os

from signalbus import ModelCallComplete, SignalBus

OVER_USD = float(os.environ.get("OVER_USD", "0.01"))

bus = SignalBus()


@bus.on(ModelCallComplete)
async def report_if_dear(call: ModelCallComplete) -> None:
    if call.cost_usd > OVER_USD:
        # JSON keeps a newline in a model's name from forging a line.
        line = {"agent": call.agent_name, "model": call.model, "cost_usd": call.cost_usd}
        print(json.dumps(line))
