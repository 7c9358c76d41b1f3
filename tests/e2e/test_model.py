"""Random sequences of what operators and machines do lose and double nothing.

MODEL_SEED picks other sequences. A failure prints the shortest one that shows it.
"""

import itertools
import os
import time

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test
from model.operator_steps import Operator

LONG_SECONDS = 20 * 60


def test_outputs_equal_what_was_acknowledged(plugins, long):
    limits = settings(
        max_examples=8,
        stateful_step_count=30 if long else 14,
        phases=[Phase.generate, Phase.shrink],
        deadline=None,
        database=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    deadline = time.monotonic() + (LONG_SECONDS if long else 0)
    for number in itertools.count(int(os.environ.get("MODEL_SEED", 1))):
        print("MODEL_SEED", number)
        run_state_machine_as_test(seed(number)(lambda: Operator(plugins)), settings=limits)
        if time.monotonic() >= deadline:
            break
