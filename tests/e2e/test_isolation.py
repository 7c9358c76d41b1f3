"""One plugin's trouble stays its own."""

import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from harness import BINARY, ROOT, call, compile_plugin, lines, wait_for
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
    if lost in ("ledger.db", "logs"):
        (host.folder / lost).write_text("damaged" * 1000)
    host.start().post([call(id="1")])
    wait_for(lambda: alerts(host) and '"id":"1"' in host.read("archive"))
    if lost == "logs":
        (host.folder / lost).unlink()  # The daemon then makes the folder itself.
    else:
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


def test_a_failed_start_passes_no_backlog_through_an_edited_filter(host, plugins):
    probe = f"use = {plugins['probe']}\n"
    waiting = f"[plugin a]\n{probe}file = a\nfault = retry\nin = every-event\ncured_by = cure\n"
    waiting += "on = ModelCallComplete\n"
    host.configure(waiting).start().post([call()] * 20)
    host.kill()
    (host.folder / "cure").touch()
    broken = f"[plugin b]\n{probe}fault = fail\nin = init\ninit_delay = 300ms"
    host.configure(waiting + "when = cost_usd > 1\n" + broken).command("serve", status=1)
    host.configure(waiting).start().drain()
    assert len(host.probed("a")) == 20


def test_sigterm_ends_a_start_that_a_plugin_holds_up(host, plugins):
    hung = f"[plugin hung]\nuse = {plugins['probe']}\nfault = hang\nin = init\ntimeout = 1h"
    host.configure(hung)
    host.process = subprocess.Popen([BINARY, "serve", "-c", host.ini], env=host.env)
    wait_for((host.folder / "state/plugins/hung").exists)
    assert host.stop() == 0


def test_a_known_plugin_that_hangs_as_it_loads_holds_up_no_start(host, plugins):
    source = host.folder / "slow.c"
    source.write_text(
        (ROOT / "tests/e2e/plugins/probe.c").read_text()
        + '__attribute__((constructor)) static void hang(void) { if (!access("hang", 0)) pause(); }'
    )
    compile_plugin(source, host.folder / "slow.so")
    host.configure(ARCHIVE + "[plugin slow]\nuse = slow.so\ntimeout = 1h").start().stop()
    (host.folder / "hang").touch()
    host.start().post([call()])
    host.drain("jsonl")
    host.kill()
    assert len(host.read_json("archive")) == 1


def test_a_lost_plugin_file_refuses_no_reload_of_the_others(host, plugins):
    shutil.copy(plugins["probe"], host.folder)
    probe = "[plugin lost]\nuse = probe.so\nfile = out\n"
    host.configure(probe).start()
    (host.folder / "probe.so").unlink()
    assert host.configure(probe + ARCHIVE).command("reload").stdout == "reloaded; added jsonl\n"
    assert "cannot open" in host.configure(probe + "delay = 1ms").command("reload", status=2).stderr


def test_a_worker_that_waits_to_open_a_pipe_is_replaced(host):
    host.configure(ARCHIVE + "[plugin piped]\nuse = jsonl\nfile = pipe\ntimeout = 1s").start()
    (host.folder / "pipe").unlink()
    os.mkfifo(host.folder / "pipe")
    host.post([call()])
    assert "timed out" in wait_for(lambda: alerts(host))[0]
    host.kill()


def test_a_daemon_whose_state_is_deleted_stops_accepting(host):
    host.configure(ARCHIVE).start().post([call()] * 3)
    host.drain()
    # The daemon may make a file meanwhile, which keeps its folder from going.
    shutil.rmtree(host.folder / "state", ignore_errors=True)
    assert host.process.wait(30) == 1
    assert "was deleted" in host.read("stderr") and len(host.read_json("archive")) == 3
