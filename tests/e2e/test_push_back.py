"""Plugins that emit from a timer wait for the journal, like any other input."""

import pytest
from harness import wait_for

TOTAL = 1500
CAP = "journal_cap = 2MiB"


def sections(plugins, source, sink=""):
    return (
        f"[plugin source]\nuse = {plugins['source']}\ntotal = {TOTAL}\n{source}\n"
        f"[plugin sink]\nuse = {plugins['probe']}\nfile = sink\non = Tick\n{sink}"
    )


def assert_all_arrive(host):
    wait_for(lambda: len(host.probed("sink")) >= TOTAL)
    host.drain()
    assert host.probed("sink") == [str(n) for n in range(TOTAL)]
    assert [plugin["set_aside"] for plugin in host.status()["plugins"]] == [0, 0]
    assert host.plugin("source")["restarts"] == 0


@pytest.mark.parametrize("source", ["", "syncs = 1", "saves = 1", "consumes = 1\nsaves = 1"])
def test_a_timer_waits_for_a_slow_plugin(host, plugins, source):
    host.configure(sections(plugins, source, "delay = 20ms"), CAP).start()
    wait_for(lambda: len(host.probed("sink")) > 50)
    assert host.status()["events"]["accepted"] < TOTAL * 0.6
    assert int(host.request("GET", "/count")[1]) < TOTAL * 0.6
    host.configure(sections(plugins, source), CAP).command("reload")
    assert_all_arrive(host)


def test_a_plugin_that_is_its_own_slow_reader_goes_on(host, plugins):
    host.configure(sections(plugins, "consumes = 1\nsyncs = 1"), "journal_cap = 256KiB").start()
    assert_all_arrive(host)


def test_saved_state_never_runs_ahead_of_the_emits(host, plugins):
    source = "saves = 1\nsyncs = 1"
    host.configure(sections(plugins, source, "delay = 20ms"), CAP).start()
    wait_for(lambda: len(host.probed("sink")) > 30)
    host.kill()
    assert_all_arrive(host.configure(sections(plugins, source), CAP).start())


def test_a_failing_plugin_holds_no_timer_up(host, plugins):
    host.configure(sections(plugins, "", "fault = retry\nin = every-event"), CAP).start()
    wait_for(lambda: host.status()["events"]["accepted"] >= TOTAL)
