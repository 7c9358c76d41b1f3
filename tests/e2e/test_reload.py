"""Changing the config and the plugins while the daemon runs."""

import os
import shutil
import signal
import time

import pytest
from harness import ROOT, call, compile_plugin, wait_for
from load import Load


@pytest.fixture
def probe(host, plugins):
    shutil.copy(plugins["probe"], host.folder / "probe.so")
    return lambda name, options="": (
        f"[plugin {name}]\nuse = probe.so\nfile = {name}\non = ModelCallComplete\n{options}\n"
    )


def pids(host):
    return {plugin["name"]: plugin["pid"] for plugin in host.status()["plugins"]}


def test_only_what_changed_is_replaced(host, probe):
    host.configure(probe("same") + probe("changed") + probe("gone", "fault = retry")).start()
    host.post([call(id="1", service="bad")])
    before = pids(host)
    host.configure(probe("new") + probe("changed", "delay = 1ms") + "; moved\n" + probe("same"))
    summary = host.command("reload").stdout
    assert "added new; replaced changed; removed gone, leaving a backlog of" in summary
    after = pids(host)
    assert after["same"] == before["same"] and after["changed"] != before["changed"]
    host.post([call(id="2")])
    host.drain()
    assert [host.probed(name) for name in after] == [["2"], ["1", "2"], ["1", "2"]]

    host.configure(probe("gone"))
    host.process.send_signal(signal.SIGHUP)
    wait_for(lambda: list(pids(host)) == ["gone"])
    host.post([call(id="3")])
    host.drain()
    assert host.probed("gone") == ["3"]


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        ("colour = red", "", "unknown key"),
        ("in = init\nfault = fail", "", "init returned SB_FAIL"),
        ("in = init\nfault = segfault", "", "SIGSEGV"),
        ("", "dedup_window = 5", "takes a restart"),
    ],
)
def test_an_error_keeps_the_old_config(host, probe, options, settings, cause):
    host.configure(probe("kept") + probe("dropped")).start().post([call(id="1")])
    host.configure(probe("added") + probe("kept", options), settings)
    assert cause in host.command("reload", status=2).stderr
    host.post([call(id="2")])
    host.drain()
    assert list(pids(host)) == ["kept", "dropped"]
    assert host.probed("kept") == host.probed("dropped") == ["1", "2"]


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_copying_a_new_build_over_a_loaded_plugin(host, probe, tmp_path, isolation):
    source = ROOT / "tests/e2e/plugins/probe.c"
    build = compile_plugin(source, tmp_path / "v2.so", '-DVERSION="v2"', "-O2").read_bytes()
    host.configure(probe("p", f"isolation = {isolation}")).start()
    with Load(host) as load:
        (host.folder / "probe.so").write_bytes(build[:3000])
        host.command("reload", status=2)
        if isolation == "process":
            os.kill(pids(host)["p"], signal.SIGKILL)
        count = len(host.probed("p"))
        wait_for(lambda: len(host.probed("p")) > count + 100)
        (host.folder / "probe.so").write_bytes(build)
        assert "replaced p" in host.command("reload").stdout
        wait_for(lambda: "v2 " in host.read("p"))
    host.drain()
    assert sorted(host.probed("p")) == sorted(load.acknowledged)


def test_reloads_under_load_refuse_and_lose_nothing(host, probe, long):
    host.configure(probe("p")).start()
    with Load(host) as load:
        for n in range(100 if long else 15):
            extra = probe("extra") if n % 2 else ""
            host.configure(probe("p", f"timeout = {30 + n}s") + extra).command("reload")
    host.drain()
    assert load.failures == 0
    assert sorted(host.probed("p")) == sorted(load.acknowledged)


def test_a_reload_while_a_plugin_holds_a_batch(host, probe):
    host.configure(probe("p", "in = flush\nfault = hang"), "stop_timeout = 500ms").start()
    with Load(host, service="bad") as load:
        wait_for(lambda: host.plugin("p")["backlog"] > 100)
        host.configure(probe("p")).command("reload")
    host.drain()
    assert load.failures == 0 and sorted(host.probed("p")) == sorted(load.acknowledged)


FAILS_LATE = "in = init\nfault = fail\ninit_delay = 300ms"
BUDGET = "use = budget\nlimit = 10\nperiod = day\n"


def files(host):
    return {str(path) for path in host.folder.rglob("*") if "journal" not in path.parts}


def test_a_refused_reload_delivers_nothing_and_leaves_no_file(host, probe):
    costs = "[plugin cost-logger]\nfile = costs\n"
    host.configure(probe("p") + costs).start()
    before = files(host)
    with Load(host) as load:
        more = probe("new") + "[plugin ledger]\nfile = new.db\n" + probe("bad", FAILS_LATE)
        host.configure(probe("p", 'when = model == "other"') + more)
        assert "init returned SB_FAIL" in host.command("reload", status=2).stderr
    host.drain()
    assert sorted(host.probed("p")) == sorted(load.acknowledged)
    assert files(host) == before
    assert host.read("costs").count("\n") == len(load.acknowledged)


def test_a_removed_plugin_finishes_and_may_hand_its_file_on(host):
    host.configure("[plugin a]\nuse = cost-logger\nfile = a").start().post([call()])
    host.drain()
    host.configure("[plugin b]\nuse = jsonl\nfile = b").command("reload")
    assert "Total: $0.001000" in host.read("a")
    host.configure("[plugin c]\nuse = cost-logger\nformat = json\nfile = b").command("reload")
    host.post([call(id="1")])
    host.drain()
    assert [event["id"] for event in host.read_json("b")] == ["1"]


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_renamed_section_keeps_its_position_and_state(host, plugins, how):
    waiting = f"use = {plugins['probe']}\nfile = out\non = ModelCallComplete\n"
    waiting += "fault = retry\nin = every-event\ncured_by = cure\n"
    host.configure("[plugin budget]\nlimit = 10\nperiod = day\n[plugin p]\n" + waiting).start()
    host.post([call(id="1", cost_usd=10.6)])
    assert host.request("GET", "/v1/budget")[0] == 429
    host.configure("[plugin cap]\n" + BUDGET + "[plugin q]\n" + waiting)
    if how == "reload":
        assert "renamed budget to cap" in host.command("reload").stdout
    host.stop()
    (host.folder / "cure").touch()
    host.start().drain()
    assert host.request("GET", "/v1/budget")[0] == 429
    assert host.probed("out") == ["1"]
    assert sorted(os.listdir(host.folder / "state/plugins")) == ["cap", "q"]


def test_a_refused_rename_keeps_the_old_name(host, probe):
    host.configure("[plugin old]\n" + BUDGET).start().post([call(cost_usd=11)])
    host.configure("[plugin new]\n" + BUDGET + probe("bad", FAILS_LATE))
    host.command("reload", status=2)
    assert os.listdir(host.folder / "state/plugins") == list(pids(host)) == ["old"]
    assert host.request("GET", "/v1/budget")[0] == 429


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_slow_reload_holds_up_neither_commands_nor_signals(host, probe, isolation):
    host.configure(probe("same") + probe("p")).start()
    hangs = f"in = init\nfault = hang\ntimeout = 10m\nisolation = {isolation}"
    host.configure(probe("same") + probe("p", hangs))
    host.process.send_signal(signal.SIGHUP)
    wait_for(lambda: host.plugin("p")["state"] == "starting")
    host.command("skip", "same")
    assert "a reload is changing" in host.command("skip", "p", status=2).stderr
    host.post([call(id="1")])
    assert host.stop() == 0
    assert host.probed("same") == ["1"]


def test_a_new_thread_that_hangs_is_refused(host, probe):
    host.configure(probe("p")).start()
    host.configure(probe("p", "in = init\nfault = hang\ntimeout = 300ms\nisolation = thread"))
    assert "timed out after 0.3s in init" in host.command("reload", status=2).stderr
    host.post([call(id="1")])
    host.drain()
    assert host.probed("p") == ["1"]


def test_an_old_thread_that_is_slow_to_stop_goes_on(host, probe):
    settings = "stop_timeout = 100ms"
    host.configure(probe("p", "isolation = thread\ndelay = 3s"), settings).start()
    host.post([call(id="1")])
    time.sleep(0.2)
    host.configure(probe("p"), settings)
    assert "does not stop" in host.command("reload", status=2).stderr
    wait_for(lambda: host.probed("p") == ["1"])
    assert "replaced p" in host.command("reload").stdout


def test_a_rename_that_gives_the_old_name_away_takes_two_reloads(host):
    def budget(name, limit):
        return f"[plugin {name}]\nuse = budget\nlimit = {limit}\nperiod = month\n"

    host.configure(budget("team", 10)).start().post([call(cost_usd=10.6)])
    host.drain()
    both = budget("monthly", 10) + budget("team", 100)
    assert "two reloads" in host.configure(both).command("reload", status=2).stderr
    host.configure(budget("monthly", 10)).command("reload")
    host.configure(both).command("reload")
    assert host.request("GET", "/v1/budget")[0] == 429


def test_a_restart_takes_the_new_build_of_one_plugin_and_not_the_config(host, probe):
    host.configure(probe("one") + probe("other")).start().post([call(id="1")])
    host.drain()
    before = pids(host)
    host.configure(probe("one", "colour = red") + probe("other"))
    compile_plugin(ROOT / "tests/e2e/plugins/probe.c", host.folder / "probe.so", '-DVERSION="v2"')
    assert host.command("restart", "one").stdout == "plugin one: restarted\n"
    after = pids(host)
    assert after["one"] != before["one"] and after["other"] == before["other"]

    (host.folder / "probe.so").write_text("not a library")
    assert "the old build goes on" in host.command("restart", "one", status=2).stderr
    assert 'did you mean "one"' in host.command("restart", "onr", status=2).stderr
    host.post([call(id="2")])
    host.drain()
    assert [line[:2] for line in host.read("one").splitlines()] == ["v1", "v2"]
    assert [line[:2] for line in host.read("other").splitlines()] == ["v1", "v1"]


def test_a_restart_whose_init_fails_is_reported_and_the_plugin_recovers(host, probe):
    cure = host.folder / "cure"
    cure.touch()
    host.configure(probe("one", "in = init\nfault = fail\ncured_by = cure")).start()
    cure.unlink()
    assert "asked to fail" in host.command("restart", "one", status=2).stderr
    cure.touch()
    host.post([call(id="1")])
    host.drain()
    assert host.probed("one") == ["1"]


def test_a_reload_notices_changed_scripts_and_libraries(host):
    commands = {
        "program": "./handler.sh program",
        "argument": "sh handler.sh argument",
        "shell": "sh -c 'sh handler.sh shell >> printed'",
    }
    sections = "[plugin ffi]\nlibrary = ./library.so\ncall = void note()\n"
    sections += "[plugin writer]\nuse = exec\ncommand = tee -a events.jsonl\n"
    for name, command in commands.items():
        sections += f"[plugin {name}]\nuse = exec\nmode = stream\ncommand = {command}\n"

    def deploy(version):
        script, source = host.folder / "new.sh", host.folder / "library.c"
        script.write_text(
            f"#!/bin/sh\nwhile read -r _; do echo {version} | tee -a $1.lines; echo ok >&3; done"
        )
        script.chmod(0o755)
        script.rename(host.folder / "handler.sh")
        source.write_text(f'#include <stdio.h>\nvoid note(void) {{ puts("ffi {version}"); }}')
        compile_plugin(source, host.folder / "new.so").rename(host.folder / "library.so")

    (host.folder / "printed").touch()
    (host.folder / "events.jsonl").touch()
    deploy("v1")
    host.configure(sections).start().post([call()])
    host.drain()
    deploy("v1")
    assert host.command("reload").stdout == "reloaded\n"

    deploy("v2")
    replaced = "".join(f"; replaced {name}" for name in ["ffi", *commands])
    assert host.command("reload").stdout == f"reloaded{replaced}\n"
    host.post([call()])
    host.drain()
    assert [host.read(f"{name}.lines") for name in commands] == ["v1\nv2\n"] * 3
    assert "ffi v2" in host.read("stdout")

    (host.folder / "handler.sh").unlink()
    assert host.command("reload").stdout == "reloaded\n"
