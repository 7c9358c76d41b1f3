"""Each program of tests/live/programs, against what the model server billed it."""

import contextlib
import os

import pytest
from harness import Host
from otlp_wire import decode
from producer_checks import RECORDINGS, check, replay
from recorder import PROGRAMS, header, run_program, save

FOUND = sorted(path for path in PROGRAMS.glob("*.*") if header(path, "install"))


@pytest.mark.parametrize("program", FOUND, ids=lambda path: path.stem)
def test_a_program_is_reported_as_it_was_billed(tmp_path, program):
    bodies, truth = run_program(program, tmp_path)
    assert truth["calls"]
    if os.environ.get("RECORD"):
        save(RECORDINGS / program.stem, program, bodies, truth)
    with contextlib.closing(Host(tmp_path / "host")) as host:
        check(*replay(host, [decode(body, signal) for signal, body in bodies]), truth)
