"""The daemon beside plugins that fail, and what an operator can do about them."""

import socket
import time

import pytest
from harness import call, wait_for
from load import Load

ALERTS = "[plugin alerts]\nuse = jsonl\nfile = alerts\non = PluginFailed, PluginRecovered\n"


@pytest.fixture
def probe(plugins):
    def section(name, options=""):
        return (
            f"[plugin {name}]\nuse = {plugins['probe']}\nfile = {name}\non = ModelCallComplete\n"
            f"cured_by = cure\n{options}\n"
        )

    return section


def calls(*ids, **fields):
    return [call(id=str(n), **fields) for n in ids]


def cure(host):
    (host.folder / "cure").touch()


def alerts(host):
    return [(event["type"], event["plugin"]) for event in host.read_json("alerts")]


def test_a_healthy_plugin_is_not_held_up(host, probe):
    host.configure(
        probe("crashes", "in = every-event\nfault = segfault")
        + probe("hangs", "in = every-event\nfault = hang")
        + probe("well"),
        "stop_timeout = 1s",
    ).start()
    with Load(host) as load:
        wait_for(lambda: host.plugin("crashes")["state"] == "paused")
    host.drain("well")
    assert load.failures == 0 and sorted(host.probed("well")) == sorted(load.acknowledged)
    assert host.plugin("hangs")["handled"] == 0
    assert host.stop() == 0
    assert "plugin hangs: did not stop in time" in host.read("stderr")


@pytest.mark.parametrize("fault", ["fail", "segfault", "hang\ntimeout = 500ms"])
def test_an_event_is_set_aside_and_replayed_once(host, probe, fault):
    host.configure(probe("p", f"fault = {fault}") + ALERTS).start()
    host.post(calls(1) + calls(2, service="bad") + calls(3))
    host.drain()
    host.kill()
    status = host.start().plugin("p")
    assert (status["handled"], status["failed"], status["set_aside"]) == (2, 1, 1)
    assert alerts(host)[0] == ("PluginFailed", "p")

    assert "replaying 1 set-aside event" in host.command("replay", "p").stdout
    wait_for(lambda: host.plugin("p")["failed"] == 2 and host.plugin("p")["set_aside"] == 1)
    assert "seq 2" in host.command("status").stdout
    cure(host)
    host.command("replay", "p")
    wait_for(lambda: host.plugin("p")["set_aside"] == 0)
    assert "replaying 0" in host.command("replay", "p").stdout
    assert host.probed("p") == ["1", "3", "2"]
    assert (host.folder / "state/plugins/p/set-aside").stat().st_size == 0


def test_a_paused_plugin_recovers_by_itself(host, probe):
    host.configure(probe("p", "in = every-event\nfault = abort") + ALERTS).start()
    host.post(calls(*range(10)))
    wait_for(lambda: host.plugin("p")["state"] == "paused")
    cure(host)
    wait_for(lambda: len(alerts(host)) == 2)
    assert alerts(host) == [("PluginFailed", "p"), ("PluginRecovered", "p")]
    assert host.plugin("p")["state"] == "running"
    host.command("replay", "p")
    wait_for(lambda: sorted(host.probed("p")) == list("0123456789"))


@pytest.mark.parametrize("place", ["handler", "flush"])
def test_a_retry_outlasts_a_restart(host, probe, place):
    host.configure(probe("p", f"fault = retry\nin = {place}")).start()
    host.post(calls(1) + calls(2, service="bad") + calls(3))
    wait_for(lambda: host.plugin("p")["state"] == "retrying")
    assert host.stop() == 0
    host.start()
    cure(host)
    host.drain()
    assert host.probed("p") == ["1", "2", "3"]


def test_a_known_plugin_that_cannot_start_does_not_stop_intake(host, probe):
    host.configure(probe("p", "in = init\nfault = fail"))
    assert "[plugin p]: init returned SB_FAIL" in host.command("serve", status=1).stderr
    cure(host)
    host.start().stop()
    (host.folder / "cure").unlink()
    host.start().post(calls(1))
    wait_for(lambda: host.plugin("p")["restarts"] > 1)
    cure(host)
    wait_for(lambda: host.probed("p") == ["1"])


def test_skip_and_history(host, probe):
    host.configure(probe("p", "fault = hang")).start().post(calls(1))
    time.sleep(1.5)
    host.post(calls(2, 3, service="bad"))
    assert "skipped" in host.command("skip", "p").stdout
    assert 'did you mean "p"' in host.command("skip", "q", status=2).stderr
    host.configure(probe("p", "fault = hang") + probe("new")).command("reload")
    host.post(calls(4))
    host.drain()
    assert (host.probed("p"), host.probed("new")) == (["1", "4"], ["4"])

    assert "replaying 0" in host.command("replay", "new", "--since", "2100-01-01").stdout
    cure(host)
    for name in ("p", "new", "new"):
        host.command("replay", name, "--history")
    wait_for(lambda: len(host.probed("p")) == len(host.probed("new")) == 4)
    host.stop()
    assert (host.probed("p"), host.probed("new")) == (list("1423"), list("4123"))


def test_history_since_a_time(host, probe):
    host.start().post(calls(1))
    between = time.time()
    host.post(calls(2))
    host.configure(probe("new")).command("reload")
    stamp = time.strftime("%FT%T", time.gmtime(between)) + f"{between % 1:.6f}Z"[1:]
    assert "replaying 1 " in host.command("replay", "new", "--since", stamp).stdout
    wait_for(lambda: host.probed("new") == ["2"])
    assert "replaying 1 " in host.command("replay", "new", "--since", "1d").stdout
    wait_for(lambda: host.probed("new") == ["2", "1"])


@pytest.mark.parametrize("fault", ["hang", "retry"])
def test_a_stalled_plugin_cannot_fill_the_journal(host, probe, fault):
    options = f'in = every-event\nfault = {fault}\nwhen = service == "wanted"'
    host.configure(probe("p", options), "journal_cap = 1MiB").start()
    wanted = Load(host, threads=1, pause=0.01, service="wanted", padding="x" * 500)
    with wanted, Load(host, threads=1, pause=0.01, padding="x" * 500):
        wait_for(lambda: len(wanted.acknowledged) > 2000, 60)
    assert 0 < host.plugin("p")["set_aside"] < len(wanted.acknowledged)
    cure(host)
    host.configure(probe("p", options), "stop_timeout = 200ms").command("reload")
    host.command("replay", "p")
    wait_for(lambda: len(host.probed("p")) >= len(wanted.acknowledged))
    assert sorted(host.probed("p")) == sorted(wanted.acknowledged)


def test_sigterm_drains(host, probe):
    host.configure(probe("p", "delay = 5ms")).start().post(calls(*range(100)))
    assert host.stop() == 0 and len(host.probed("p")) == 100


def test_sigterm_ends_a_hung_thread(host, probe):
    host.configure(probe("p", "fault = hang\nisolation = thread"), "stop_timeout = 500ms").start()
    host.post(calls(1, service="bad"))
    assert host.stop() == 1
    cure(host)
    host.start().drain()
    assert host.probed("p") == ["1"]


def test_systemd_is_notified(host):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0signalbus-test-{host.port}")
        manager.settimeout(20)
        host.env["NOTIFY_SOCKET"] = f"@signalbus-test-{host.port}"
        assert host.start() and manager.recv(99) == b"READY=1"
        host.configure("[nonsense]").command("reload", status=2)
        assert manager.recv(99).startswith(b"RELOADING=1\nMONOTONIC_USEC=")
        assert manager.recv(99) == b"READY=1"
        assert host.stop() == 0 and manager.recv(99) == b"STOPPING=1"


def test_systemd_may_choose_the_state_folder(host):
    host.ini.write_text("[host]\nhttp = off")
    host.env["STATE_DIRECTORY"] = str(host.folder / "chosen")
    assert host.start().status()["http"] is None
    assert (host.folder / "chosen/journal").is_dir()


@pytest.mark.parametrize("name", ["sick", "sick/cursor.1"])
def test_a_state_folder_that_cannot_be_opened_holds_up_only_its_plugin(host, probe, name):
    host.configure(probe("sick") + probe("well")).start()
    host.post(calls(1))
    host.drain()
    host.stop()
    path = host.folder / "state/plugins" / name
    away = path.rename(host.folder / "away")
    path.symlink_to("/dev/null/nothing")
    host.start().post(calls(2))
    wait_for(lambda: host.probed("well") == ["1", "2"])
    assert "cannot open the files in" in host.plugin("sick")["last_error"]
    host.command("reload")
    host.stop()
    host.start().post(calls(3))
    spare = away.rename(path.with_name("spare"))
    if spare.is_dir():
        (host.folder / "link").symlink_to(spare)
        spare = host.folder / "link"
    spare.replace(path)
    wait_for(lambda: host.probed("sick") == ["1", "2", "3"])
