"""Nothing that was acknowledged is lost or doubled: crashes, damage and full disks."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from decimal import Decimal

import pytest
from harness import call, lines, wait_for
from load import Load

ARCHIVE = "[plugin jsonl]\nfile = out\non = ModelCallComplete"
SEGMENT = 8 << 20
BATCH_MARKER = b"\xffSB1"


def archived(host):
    host.drain()
    return [event["id"] for event in host.read_json("out")]


def segments(host):
    return sorted((host.folder / "state/journal").glob("*.seg"))


def bulky(name, count=10):
    """About a megabyte of events."""
    return [call(id=f"{name}-{n}", padding="x" * 100_000) for n in range(count)]


def with_backlog(host, plugins, *requests):
    """Leaves a stopped daemon whose plugin has handled none of these requests."""
    host.configure(f"[plugin p]\nuse = {plugins['probe']}\nfile = out\non = ModelCallComplete\n"
                   "fault = retry\nin = every-event\ncured_by = cure\n")  # fmt: skip
    host.start().post([call(id="first")])
    wait_for(lambda: host.status()["journal"]["last_seq"] == 2)
    for events in requests:
        host.post(events)
    host.stop()
    (host.folder / "cure").touch()


def test_kill_9_at_random_moments(host, long):
    rng = random.Random(1)
    host.configure(
        ARCHIVE + "\n[plugin costs]\nuse = cost-logger\nformat = json\nfile = costs",
        "retain_size = 0",
    ).start()
    with Load(host, cost_usd=0.000001, padding="x" * 200) as load:
        for _ in range(200 if long else 16):
            time.sleep(rng.uniform(0, 0.2))
            pid = host.plugin(rng.choice(["jsonl", "costs"]))["pid"]
            if pid and rng.random() < 0.5:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            else:
                host.kill()
                host.start()
    assert sorted(archived(host)) == sorted(load.acknowledged)
    assert sorted(row["id"] for row in host.read_json("costs")) == sorted(load.acknowledged)
    assert host.stop() == 0
    count = len(load.acknowledged)
    assert f"Total: ${Decimal(count) / 10**6:.6f} calls={count} " in host.read("stderr")
    print(f"{count} events")


def test_kill_9_right_after_the_reply(host):
    host.configure(ARCHIVE)
    for n in range(5):
        host.start().post([call(id=str(n))])
        host.kill()
    assert archived(host.start()) == ["0", "1", "2", "3", "4"]


def test_the_reply_comes_after_the_sync(host):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    host.start().post([call()])
    trace = ["strace", "-f", "-e", "trace=pwritev,fdatasync,sendmsg,sendto", "-o", "trace"]
    with subprocess.Popen(
        [*trace, "-p", str(host.process.pid)], cwd=host.folder, stderr=subprocess.PIPE
    ) as tracer:
        if b"attached" not in tracer.stderr.readline():
            pytest.skip("may not trace")
        host.post([call()])
        wait_for(lambda: "HTTP/1.1 200" in host.read("trace"))
        tracer.terminate()
    calls = host.read("trace")
    assert calls.rindex("pwritev") < calls.index("fdatasync") < calls.index("HTTP/1.1 200")


def test_workers_die_with_the_host_and_a_second_daemon_is_refused(host):
    host.configure(ARCHIVE).start()
    assert "holds the lock" in host.command("serve", status=1).stderr
    pid = host.plugin("jsonl")["pid"]
    host.kill()

    def is_gone():
        with contextlib.suppress(FileNotFoundError), open(f"/proc/{pid}/stat") as stat:
            return ") Z " in stat.read()
        return True

    assert wait_for(is_gone)


def test_a_torn_tail_at_every_byte(host, plugins, long, tmp_path):
    with_backlog(host, plugins, [call(id="second")], [call(id="torn")])
    whole = segments(host)[0].read_bytes()
    shutil.copytree(host.folder / "state", tmp_path / "saved")
    for length in range(whole.rindex(BATCH_MARKER), len(whole), 1 if long else 29):
        shutil.copytree(tmp_path / "saved", host.folder / "state", dirs_exist_ok=True)
        for name in ("ids.0", "ids.1"):
            (host.folder / "state" / name).unlink()
        (host.folder / "out").write_text("")
        segments(host)[0].write_bytes(whole[:length])
        # Missing bytes read as zeros, so a batch that lost nothing else is still whole.
        is_whole = not any(whole[length:])
        assert host.start().post([call(id="torn")])["duplicates"] == is_whole
        assert host.stop() == 0
        assert host.probed("out") == ["first", "second", "torn"]


def test_damage_in_a_backlog_is_counted_and_the_rest_delivered(host, plugins):
    with_backlog(host, plugins, *([call(id=f"{name}1"), call(id=f"{name}2")] for name in "abcd"))
    content = bytearray(segments(host)[0].read_bytes())
    content[content.rindex(BATCH_MARKER, 0, content.index(b"a1\0")) + 14] ^= 0x7F
    content[content.index(b"c2\0")] ^= 1
    segments(host)[0].write_bytes(content)
    host.start().drain()
    assert host.probed("out") == ["first", "b1", "b2", "d1", "d2"]
    assert host.plugin("p")["lost"] == 4 and "damage in the journal" in host.read("stderr")


def test_a_cursor_past_the_end_skips_no_new_event(host):
    host.configure(ARCHIVE).start().post([call(id="a")])
    length = segments(host)[0].stat().st_size
    host.post([call(id="b"), call(id="c")])
    host.stop()
    os.truncate(segments(host)[0], length)
    host.start().post([call(id="d")])
    assert archived(host) == ["a", "b", "c", "d"]
    assert "past the journal's end" in host.read("stderr")


def test_a_segment_that_is_gone_does_not_stop_a_start(host, plugins):
    with_backlog(host, plugins, *(bulky(n) for n in range(10)))
    segments(host)[0].unlink()
    host.start().drain()
    assert host.probed("out") == [event["id"] for event in bulky(8)[4:] + bulky(9)]
    assert host.plugin("p")["lost"] == 86


@pytest.mark.parametrize("slot", [0, 1])
def test_a_torn_cursor_falls_back_on_the_other(host, slot):
    host.configure(ARCHIVE).start().post([call(id="a")])
    host.drain()
    host.post([call(id="b")])
    host.drain()
    host.kill()
    os.truncate(host.folder / f"state/plugins/jsonl/cursor.{slot}", 500)
    assert archived(host.start()) == ["a", "b"]


def test_a_newer_format_is_refused(host):
    host.start().stop()
    identity = host.folder / "state/journal/identity"
    identity.write_text(identity.read_text().replace("format 2", "format 3"))
    assert "has format 3" in host.command("serve", status=1).stderr


def test_ids_outlast_restarts_and_the_journal(host):
    host.configure(ARCHIVE, "retain_size = 0").start().post([call(id="early")])
    for n in range(10):
        host.post(bulky(n))
    wait_for(lambda: segments(host)[0].name != "0000000000000000.seg")
    host.post([call(id="late")])
    host.kill()
    assert host.start().post([call(id="early"), call(id="late")])["duplicates"] == 2
    assert host.status()["ids"]["remembered"] == 102


def test_delivered_events_expire_and_undelivered_do_not(host, plugins):
    with_backlog(host, plugins, *(bulky(n) for n in range(18)))
    (host.folder / "cure").unlink()
    host.ini.write_text(host.ini.read_text().replace("[host]", "[host]\nretain_time = 1s"))
    host.start()
    time.sleep(2.5)
    assert len(segments(host)) == 3
    (host.folder / "cure").touch()
    wait_for(lambda: len(segments(host)) == 1)
    assert len(host.probed("out")) == 181


def test_a_failed_append_is_a_503_and_leaves_no_trace(host):
    host.configure("[plugin cost-logger]").start().post([call(id="before")])
    _, most = resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (500_000, most))
    assert "File too large" in host.post(bulky("x"), 503)["error"]
    assert host.request("GET", "/healthz")[0] == 503
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (most, most))
    assert host.post(bulky("x"))["accepted"] == 10
    assert host.request("GET", "/healthz")[0] == 200
    host.kill()
    host.start().stop()
    assert "Total: $0.011000 calls=11" in host.read("stdout")


@pytest.fixture
def small_disk(host):
    """The state folder, as a file system of 24 MiB."""
    state = host.folder / "state"
    state.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", state]).returncode:
        pytest.skip("may not mount")
    yield state
    subprocess.run(["umount", "--lazy", state], check=True)


def test_a_full_disk_drains_and_intake_resumes(host, plugins, small_disk):
    with_backlog(host, plugins)
    (host.folder / "cure").unlink()
    host.start()
    sent = 0
    while host.request("POST", "/v1/events", lines(bulky(sent)))[0] == 200:
        sent += 1
        assert sent < 30
    with contextlib.suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(SEGMENT))
    assert "No space left" in host.post(bulky(sent), 503)["error"]

    (host.folder / "cure").touch()
    host.drain()
    for n in range(sent, sent + 30):
        wait_for(lambda n=n: host.request("POST", "/v1/events", lines(bulky(n)))[0] == 200)
    host.drain()
    assert host.probed("out")[1:] == [e["id"] for n in range(sent + 30) for e in bulky(n)]


@pytest.mark.parametrize("how", ["create", "copytruncate"])
def test_logrotate(host, how):
    if not shutil.which("logrotate"):
        pytest.skip("needs logrotate")
    (host.folder / "rotate.conf").write_text(f"{host.folder}/out {{\nrotate 9\n{how}\n}}\n")
    host.configure(ARCHIVE).start()
    for n in range(4):
        host.post([call(id=str(n))])
        host.drain()
        if n % 2:
            host.kill()
        subprocess.run(["logrotate", "-f", "-s", "status", "rotate.conf"], cwd=host.folder)
        if n % 2:
            host.start()
    kept = [[event["id"] for event in host.read_json(f"out.{age}")] for age in (4, 3, 2, 1)]
    assert kept == [["0"], ["1"], ["2"], ["3"]]


def test_what_others_append_while_it_is_stopped_stays(host):
    host.configure(ARCHIVE).start().post([call(id="a")])
    host.stop()
    host.run([call(id="b")])
    host.start().post([call(id="c")])
    assert archived(host) == ["a", "b", "c"]


def test_state_is_private(host):
    host.configure(ARCHIVE).start(umask=0).post([call(id="a")])
    state = host.folder / "state"
    assert [path for path in [state, *state.rglob("*")] if path.stat().st_mode & 0o077] == []
