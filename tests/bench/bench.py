"""Times signalbus beside its peers. Start it with scripts/bench."""

import argparse
import importlib
import tempfile
from pathlib import Path

from measure import HERE, Bench


def main() -> None:
    jobs = sorted(path.stem.removeprefix("job_") for path in HERE.glob("job_*.py"))
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(jobs)}; by default all")
    parser.add_argument("--events", type=int, default=1_000_000, help="events in the input file")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--folder", type=Path, help="keep generated inputs here between runs")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(jobs):
        parser.error(f"unknown job {unknown.pop()}; the jobs are {', '.join(jobs)}")

    # /var/tmp is a real disk, where /tmp is often memory and a sync would be free.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        bench = Bench((options.folder or Path(scratch)).resolve(), options.events, options.repeats)
        bench.folder.mkdir(parents=True, exist_ok=True)
        for name in options.jobs or jobs:
            job = importlib.import_module(f"job_{name}")
            print(f"{name}: {job.__doc__}", flush=True)
            job.run(bench)


if __name__ == "__main__":
    main()
