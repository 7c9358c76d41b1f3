"""What an author is told when a plugin crashes or hangs."""

import re
import shutil
import subprocess

import pytest
from harness import ROOT, compile_plugin, wait_for
from test_sandbox import pytestmark as needs_landlock

SOURCE = ROOT / "tests/e2e/plugins/crasher.c"


def place(function):
    lines = SOURCE.read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if f"mark: {function} " in line)
    return f"{function} at crasher.c:{number}"


def event(how):
    return {"type": "Test", "service": how}


def own_frames(log):
    return re.findall(r"plugin c: +(.*) \(crasher\.so\)", log)


@pytest.fixture(scope="module")
def crasher(tmp_path_factory):
    path = tmp_path_factory.mktemp("crasher") / "crasher.so"
    return compile_plugin(SOURCE, path, "-O2", "-g", "-D_FORTIFY_SOURCE=2")


@pytest.mark.parametrize(
    ("how", "signal", "functions"),
    [
        ("fault", "SIGSEGV", ["store", "write_nowhere"]),
        ("thread", "SIGSEGV", ["store", "write_nowhere"]),
        ("abort", "SIGABRT", ["give_up"]),
        ("trap", "SIGTRAP", ["trap"]),
        ("bad-call", "SIGSEGV", ["call_nothing"]),
        ("smash", "SIGABRT", ["smash_stack"]),
    ],
)
def test_a_crash_names_functions_and_lines(host, crasher, how, signal, functions):
    log = host.configure(f"[plugin c]\nuse = {crasher}").run([event(how)], status=1).stderr
    assert own_frames(log)[: len(functions)] == [place(name) for name in functions]
    assert len(re.findall(f"crashed with {signal} .* seq 1, in {place(functions[0])}", log)) == 3
    assert log.count("backtrace") == 1


def test_the_place_is_in_the_authors_own_source(host, crasher):
    log = host.configure(f"[plugin c]\nuse = {crasher}").run([event("inlined")], status=1).stderr
    assert own_frames(log)[0].startswith("memset at <")
    assert f"seq 1, in {place('clear_nowhere')}" in log


@needs_landlock
def test_a_crash_in_the_sandbox_is_traced(host, crasher):
    host.configure(f"[plugin c]\nuse = {crasher}\nisolation = sandbox")
    assert own_frames(host.run([event("abort")], status=1).stderr)[0] == place("give_up")


def test_a_stack_overflow_is_traced_to_the_handler(host, crasher):
    log = host.configure(f"[plugin c]\nuse = {crasher}").run([event("overflow")], status=1).stderr
    assert re.search(r"recurse at .*\n.*the same \d{4,} more times\n.*go_wrong at", log)


def test_a_hang_is_traced(host, crasher):
    host.configure(f"[plugin c]\nuse = {crasher}\ntimeout = 2s").start().post([event("hang")])
    wait_for(lambda: place("wait_for_ever") in own_frames(host.read("stderr")), 60)
    host.kill()


def test_fewer_symbols_give_the_function_or_else_the_offset(host):
    plugin = compile_plugin(SOURCE, host.folder / "crasher.so")
    host.configure("[plugin c]\nuse = ./crasher.so")
    assert own_frames(host.run([event("abort")], status=1).stderr) == ["give_up", "go_wrong"]
    subprocess.run(["strip", plugin], check=True)
    assert host.run([event("abort")], status=1).stderr.count(" crasher.so+0x") == 2


def test_the_daemon_reads_the_symbols_of_the_build_that_runs(host, crasher):
    shutil.copy(crasher, host.folder)
    host.configure("[plugin c]\nuse = ./crasher.so").start()
    (host.folder / "crasher.so").write_text("a later build")
    host.post([event("fault")])
    host.drain()
    assert f"in {place('store')}" in host.plugin("c")["last_error"]
    wait_for(lambda: place("write_nowhere") in own_frames(host.read("stderr")))
