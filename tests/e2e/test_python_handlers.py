"""Scripts of Python handlers, run by the exec plugin."""

import asyncio
import re
import subprocess
import sys
import textwrap

import pytest
from harness import ROOT, call, wait_for
from signalbus import ModelCallComplete, SignalBus, ToolCallComplete
from webhook_server import WebhookServer

MODES = pytest.mark.parametrize("mode", ["each", "stream"])
PRELUDE = """
import asyncio, dataclasses, os, subprocess, sys
from signalbus import *
bus = SignalBus()
"""


def configure(host, source, mode="stream", more=""):
    (host.folder / "handlers.py").write_text(PRELUDE + textwrap.dedent(source))
    host.env["PYTHONPATH"] = str(ROOT / "plugin-api/python/src")
    host.env.pop("PYTHONUNBUFFERED", None)
    command = f"{sys.executable} -m signalbus handlers.py"
    return host.configure(f"[plugin exec]\ncommand = {command}\nmode = {mode}\n{more}")


@MODES
def test_a_cost_handler(host, mode):
    source = """
        print("fail", end=" ")
        @bus.on(ModelCallComplete)
        async def log_cost(event):
            print(f"Cost: ${event.cost_usd:.6f}", event.cost_source, event.usage, event.seq)
    """
    events = [call(usage={"output_tokens": 5}), {"type": "ModelCallComplete"}]
    first, second = configure(host, source, mode).run(events).stdout.splitlines()
    assert first.startswith("fail Cost: $0.001000 reported Usage(input_tokens=0, output_tokens=5")
    assert second.endswith("Cost: $0.000000 unpriced None 2")


def test_custom_types_and_event_text(host):
    source = """
        @dataclasses.dataclass(slots=True, frozen=True)
        class Deployed:
            version: int
            stage: str = "prod"
        bus.on(Deployed)(print)
        bus.on('say "é"')(lambda event: print(ascii(event.text), event.labels))
        bus.on_any(lambda event: print(type(event).__name__, event.type))
    """
    text = "\u2028\n$(id)%n\x85"
    events = [{"type": "Deployed", "version": 7}, {"type": 'say "é"', "text": text}, call()]
    assert configure(host, source).run(events).stdout.splitlines() == [
        "Deployed(version=7, stage='prod')",
        "CustomEvent Deployed",
        f"{ascii(text)} {{}}",
        'CustomEvent say "é"',
        "ModelCallComplete ModelCallComplete",
    ]


@MODES
def test_an_exception_fails_its_event_and_retry_repeats_it(host, mode):
    source = """
        @bus.on(ModelCallComplete)
        async def handle(event):
            print(event.model)
            if event.model == "bad":
                raise ValueError("two\\nlines")
            if event.model == "busy" and not os.path.exists("tried"):
                open("tried", "w").close()
                raise Retry("later")
    """
    events = [call(model=model) for model in ("bad", "a", "busy")]
    done = configure(host, source, mode, "on = ModelCallComplete").run(events, status=1)
    assert done.stdout.split() == ["bad", "a", "busy", "busy"]
    assert done.stderr.count("failed on") == 1 and "seq 1: " in done.stderr
    assert 'raise ValueError("two' in done.stderr
    assert mode == "each" or "seq 1: ValueError at handlers.py:10: two lines" in done.stderr


def test_a_crash_repeats_no_other_event(host):
    source = """
        @bus.on(ModelCallComplete)
        async def handle(event):
            if event.turns == 3000:
                os._exit(9)
            print(event.turns)
    """
    done = configure(host, source).run([call(turns=n) for n in range(1, 3501)], status=1)
    assert done.stdout.split() == [str(n) for n in range(1, 3501) if n != 3000]
    assert "seq 3000: the program exited with status 9" in done.stderr


def test_handlers_run_together_and_their_children_get_no_events(host):
    source = """
        meeting = asyncio.Barrier(2)
        async def handle(event):
            await meeting.wait()
            subprocess.run("cat; ls /proc/self/fd | wc -l", shell=True, close_fds=False)
        bus.on(ModelCallComplete)(handle)
        bus.on_any(handle)
    """
    assert configure(host, source).run([call()] * 6).stdout == "4\n" * 12


def test_a_script_with_an_error_costs_no_event(host):
    done = configure(host, "import no_such_module", more="timeout = 2s").run([call()], status=1)
    assert "no_such_module" in done.stderr and "kept asking to retry" in done.stderr


def test_a_script_can_be_tried_by_hand(host):
    source = "bus.on(ToolCallComplete)(lambda event: print(event.success))\nrun(bus)\nprint('end')"
    configure(host, source)
    with open(ROOT / "conf/events.jsonl") as events:
        command = [sys.executable, host.folder / "handlers.py"]
        out = subprocess.check_output(command, stdin=events, env=host.env, text=True)
    assert out.split() == ["True", "False", "end"]


def test_the_bus_keeps_lauren_ais_rules():
    bus, heard = SignalBus(), []

    async def once(event):
        heard.append(event.model)
        bus.off(ModelCallComplete, once)

    for _ in range(3):
        bus.on(ModelCallComplete)(once)
    bus.off(ModelCallComplete, once)
    bus.off(ToolCallComplete, once)
    assert bus.handler_count(ModelCallComplete) == 2
    for model in "ab":
        asyncio.run(bus.emit(ModelCallComplete(model=model)))
    assert heard == ["a", "a"]

    bus.on(ToolCallComplete)(bus.on_any(once))
    bus.clear(ToolCallComplete)
    assert (bus.handler_count(ToolCallComplete), bus.any_handler_count()) == (0, 1)
    bus.clear()
    assert bus.any_handler_count() == 0


@pytest.mark.parametrize("text", ["text = {message}", "", "text = {error}"])
def test_an_exceptions_text_leaves_only_if_a_template_asks(host, text):
    source = 'bus.on(ToolCallStarted)(lambda e: int(e.input["card"]))'
    with WebhookServer() as server:
        alerts = f"[plugin webhook]\non = PluginFailed\nurl = {server.url}\n{text}"
        configure(host, source, more=alerts).start()
        host.post([{"type": "ToolCallStarted", "tool_name": "pay", "input": {"card": "4111 1111"}}])
        alert = str(wait_for(lambda: server.delivered))
    assert "ValueError at handlers.py:5" in alert
    assert ("4111 1111" in alert) == ("{error}" in text)


def test_an_exception_in_a_library_names_the_authors_line(host):
    source = "import json; bus.on_any(lambda event: json.loads('{'))"
    log = configure(host, source).run([call()], status=1).stderr
    assert "JSONDecodeError at handlers.py:5" in log


def test_a_crash_names_the_function_and_line(host):
    source = """
        import ctypes
        @bus.on_any
        def read_nowhere(event):
            ctypes.string_at(8)
    """
    log = configure(host, source).run([call()], status=1).stderr
    assert 'handlers.py", line 9 in read_nowhere' in log


@pytest.mark.parametrize(
    ("mode", "hang"), [("each", "await asyncio.sleep(600)"), ("stream", "sum(range(10**15))")]
)
def test_a_hang_names_the_function_and_line(host, mode, hang):
    source = f"""
        @bus.on_any
        async def wait_for_ever(event):
            {hang}
    """
    configure(host, source, mode, "timeout = 1500ms")

    # On a busy machine, a try may end before Python has started, or before it has printed.
    def is_traced():
        log = host.run([call()], status=1).stderr
        return re.search(r'handlers.py", line 8,? in wait_for_ever', log)

    wait_for(is_traced, 180)


@pytest.mark.parametrize("arguments", ["-m signalbus handlers.py", "-m handlers"])
def test_a_reload_notices_the_modules_beside_a_script(host, arguments):
    (host.folder / "rules").mkdir()
    modules = [host.folder / name for name in ["helper.py", "rules/__init__.py"]]
    for module in modules:
        module.write_text("LIMIT = 1")
    configure(host, "import helper, rules")
    host.configure(f"[plugin exec]\ncommand = {sys.executable} {arguments}").start()
    for module in modules:
        assert host.command("reload").stdout == "reloaded\n"
        module.write_text("LIMIT = 20")
        assert host.command("reload").stdout == "reloaded; replaced exec\n"
