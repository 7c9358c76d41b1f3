"""Changing the config and the plugins while the daemon runs."""

import os
import shutil
import signal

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
