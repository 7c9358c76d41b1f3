"""One emit through libsignalbus, beside GLib signals and a bare loop."""

import subprocess

from harness import BUILD
from measure import Bench


def run(bench: Bench) -> None:
    program = BUILD / "tests/bench/emit/bench-emit"
    for line in subprocess.check_output([program], text=True).splitlines():
        name, handlers, nanoseconds = line.split("\t")
        bench.show(f"{name}, {handlers} handler{'s' * (handlers != '1')}", float(nanoseconds), "ns")
