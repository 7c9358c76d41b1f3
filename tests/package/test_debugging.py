"""Sanitizers and core dumps, which need a host that is built without a sanitizer."""

import resource
import subprocess
from pathlib import Path

import harness
import pytest
from harness import ROOT, compile_plugin, lines

CRASHER = ROOT / "tests/e2e/plugins/crasher.c"


@pytest.fixture(autouse=True)
def optimised(monkeypatch):
    monkeypatch.setattr(harness, "BINARY", ROOT / "build/signalbus")


def sanitize(folder):
    command = ["make", "sanitize"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("right", "wrong", "report"),
    [
        ("", "", None),
        ("= state;", "= state; free(*user);", "heap-use-after-free"),
        ("free(user);", "", "LeakSanitizer"),
    ],
)
def test_make_sanitize_finds_what_is_wrong(host, right, wrong, report):
    host.command("new-plugin", "mine")
    source = host.folder / "mine/mine.c"
    source.write_text(source.read_text().replace(right, wrong))
    done = sanitize(source.parent)
    if report:
        assert done.returncode != 0 and report in done.stderr and "in init " in done.stderr
    else:
        assert done.returncode == 0, done.stderr
    assert not source.with_suffix(".so").exists()


def test_a_core_dump_has_the_symbols_of_the_plugin(host):
    most = resource.getrlimit(resource.RLIMIT_CORE)[1]
    if Path("/proc/sys/kernel/core_pattern").read_text() != "core\n" or most == 0:
        pytest.skip("needs core dumps in the working folder")
    compile_plugin(CRASHER, host.folder / "crasher.so", "-g")
    host.configure("[plugin c]\nuse = ./crasher.so")
    subprocess.run(
        host.command_line("run"),
        input=lines([{"type": "Test", "service": "fault"}]),
        cwd=host.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (most, most)),
    )
    gdb = ["gdb", "-batch", "-ex", "backtrace", harness.BINARY, next(host.folder.glob("core*"))]
    backtrace = subprocess.check_output(gdb, text=True)
    assert "write_nowhere (unused=0x0) at" in backtrace and "on_fatal_signal" not in backtrace
