"""One plugin's trouble stays its own."""

import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from harness import BINARY, call, lines, wait_for
from ledger_tools import LEDGER

ARCHIVE = "[plugin jsonl]\nfile = archive\n"


def alerts(host):
    return [e["message"] for e in host.read_json("archive") if e["type"] == "PluginFailed"]


@pytest.mark.parametrize("lost", ["logs", "program", "probe.so", "ledger.db"])
def test_a_plugin_that_has_run_before_stops_no_start(host, plugins, lost):
    (host.folder / "logs").mkdir()
    shutil.copy(shutil.which("true"), host.folder / "program")
    shutil.copy(plugins["probe"], host.folder)
    sections = {
        "logs": "use = cost-logger\nfile = logs/costs",
        "program": "use = exec\ncommand = ./program",
        "probe.so": "use = probe.so\nfile = out",
        "ledger.db": "use = ledger\nfile = ledger.db",
    }
    host.configure(f"{ARCHIVE}[plugin p]\n{sections[lost]}").start().stop()
    (host.folder / lost).rename(host.folder / "away")
    if lost == "ledger.db":
        (host.folder / lost).write_text("damaged" * 1000)
    host.start().post([call(id="1")])
    wait_for(lambda: alerts(host) and '"id":"1"' in host.read("archive"))
    (host.folder / "away").replace(host.folder / lost)
    wait_for(lambda: host.plugin("p")["handled"] >= 1)


def test_only_a_bad_config_exits_with_2(host, plugins):
    host.configure(LEDGER).start().stop()
    host.configure(LEDGER + "colour = red").command("serve", status=2)
    with socket.create_server(("127.0.0.1", host.port)):
        host.configure(LEDGER).command("serve", status=1)
    host.configure(f"[plugin p]\nuse = {plugins['probe']}\nin = init\nfault = fail")
    host.command("serve", status=1)


def test_a_stopped_worker_is_replaced(host):
    host.configure(ARCHIVE + "[plugin cost-logger]\nfile = costs\ntimeout = 1s").start()
    os.kill(host.plugin("cost-logger")["pid"], signal.SIGSTOP)
    assert "timed out after 1s between callbacks" in wait_for(lambda: alerts(host))[0]
    host.post([call()])
    wait_for(lambda: host.read("costs"))


def test_a_worker_whose_output_is_not_read_is_replaced(host):
    os.mkfifo(host.folder / "stdout")
    reader = os.open(host.folder / "stdout", os.O_RDONLY | os.O_NONBLOCK)
    host.configure(ARCHIVE + "[plugin cost-logger]\ntimeout = 1s", "stop_timeout = 1s").start()
    host.post([call()] * 3000)
    assert "pipe that is not read" in wait_for(lambda: alerts(host))[0]
    wait_for(lambda: host.plugin("cost-logger")["restarts"] > 0)
    assert host.plugin("cost-logger")["set_aside"] == 0
    host.stop()
    os.close(reader)


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_child_that_outlives_the_host_holds_no_lock(host, plugins, isolation):
    (host.folder / "leash").touch()
    options = f"file = out\nforks = leash\nisolation = {isolation}"
    try:
        host.configure(f"[plugin p]\nuse = {plugins['probe']}\n{options}").start().kill()
        host.start().post([call(id="1")])
        wait_for(lambda: "1" in host.probed("out"))
    finally:
        (host.folder / "leash").unlink()


@pytest.fixture
def small_disk(host):
    state = host.folder / "state"
    state.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", state]).returncode:
        pytest.skip("may not mount")
    yield
    subprocess.run(["umount", "--lazy", state], check=True)


def stall(host, plugins, fault, when):
    options = f"fault = {fault}\nin = every-event\ncured_by = cure\nwhen = {when}"
    alarm = ARCHIVE + "on = PluginFailed\n"
    host.configure(f"{alarm}[plugin p]\nuse = {plugins['probe']}\nfile = out\n{options}").start()
    host.post([call(id="wanted", service="rare")])
    wait_for(lambda: alerts(host))


MEGABYTE = lines([call(padding="x" * 100_000)] * 10)


def test_a_stalled_plugin_stops_no_intake_on_a_small_disk(host, plugins, small_disk):
    stall(host, plugins, "retry", 'service == "rare"')
    for _ in range(150):
        wait_for(lambda: host.request("POST", "/v1/events", MEGABYTE)[0] == 200)
    (host.folder / "cure").touch()
    host.command("replay", "p")
    wait_for(lambda: host.probed("out") == ["wanted"])


def test_set_aside_events_do_not_fill_the_disk_unannounced(host, plugins, small_disk):
    stall(host, plugins, "fail", 'model == "test-model"')
    for _ in range(15):
        wait_for(lambda: host.request("POST", "/v1/events", MEGABYTE)[0] == 200)
    wait_for(lambda: any("set-aside events take" in message for message in alerts(host)))


def test_each_new_folder_is_synced_in_its_parent(host):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    host.configure(ARCHIVE)
    host.ini.write_text(host.ini.read_text().replace("= state", "= deep/state"))
    trace = ["strace", "-y", "-e", "trace=fsync", "-o", "trace", BINARY, "serve", "-c", host.ini]
    with socket.create_server(("127.0.0.1", host.port)):
        subprocess.run(trace, cwd=host.folder, env=host.env, capture_output=True, timeout=60)
    synced = set(re.findall(r"<(.*)>\) += 0", host.read("trace")))
    folders = ["", "deep", "deep/state", "deep/state/plugins", "deep/state/plugins/jsonl"]
    assert {str(host.folder / name) for name in folders} <= synced


def test_a_misspelt_type_in_on_gets_the_nearest_name(host, plugins):
    done = host.configure(f"[plugin p]\nuse = {plugins['operations']}").run(
        [{"type": "OnMisspelt"}]
    )
    assert '"ModelCallCompleted"; did you mean "ModelCallComplete"?' in done.stderr
