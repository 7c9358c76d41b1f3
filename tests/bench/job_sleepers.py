"""One busy plugin, alone and beside 49 that want only a rare type."""

from functools import partial

from job_http import COST_LOG, Posts, delivered_rate
from measure import Bench

SLEEPERS = "".join(
    f"\n[plugin rare{n}]\nuse = jsonl\nfile = rare{n}\non = BudgetExceeded" for n in range(49)
)


def run(bench: Bench) -> None:
    for posts in (Posts(1, 64, seconds=3), Posts(100, 8, seconds=3)):
        measures = {
            f"{posts}, 50 plugins": partial(delivered_rate, bench, posts, COST_LOG + SLEEPERS),
            "  one plugin": partial(delivered_rate, bench, posts),
        }
        bench.side_by_side(measures, "events/s")
