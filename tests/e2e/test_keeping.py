"""The host destroys only what it will make again: lines, ledgers and segments."""

import contextlib
import os
import shutil
import sqlite3
import time

import pytest
from harness import call, wait_for
from ledger_tools import DAY, LEDGER, total
from load import Load
from shifted_clock import ShiftedClock

LOGS = "[plugin jsonl]\nfile = archive\n[plugin cost-logger]\nfile = costs\n"


def calls_in(path):
    with contextlib.closing(sqlite3.connect(path, timeout=20)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return [row[0] for row in db.execute("SELECT event_id FROM entry")]


def send(host, *ids):
    host.post([call(id=str(n)) for n in ids])
    host.drain()


def test_restoring_a_copy_of_the_state_cuts_no_line(host):
    send(host.configure(LOGS).start(), *range(10))
    state, copy = host.folder / "state", host.folder / "copy"
    shutil.copytree(state, copy, ignore=shutil.ignore_patterns("*.sock"))
    send(host, *range(10, 5010))
    host.stop()
    shutil.copytree(copy, state, dirs_exist_ok=True)
    send(host.start(), "new")
    assert len(host.read_json("archive")) == host.read("costs").count("Z ") == 5011
    assert host.read("stderr").count("they stay") == 2


def test_no_line_goes_into_a_file_that_was_rotated_and_deleted(host):
    host.configure(LOGS).start()
    for n in range(20):
        host.post([call(id=f"call{n}")])
        wait_for(lambda n=n: f"call{n}" in host.read("archive"))
        (host.folder / "archive").unlink()


@pytest.fixture
def uncommitted(host, plugins):
    """Kills a daemon whose plugin has written lines that it has not committed."""

    def leave(options=""):
        host.configure(f"[plugin p]\nuse = {plugins['probe']}\nfile = out\non = ModelCallComplete\n"
                       f"fault = hang\ncured_by = cure\n{options}")  # fmt: skip
        send(host.start(), "first")
        ids = [f"{n:080}" for n in range(2000)]
        host.post([call(id=n, service="bad" if n == ids[-1] else "good") for n in ids])
        wait_for(lambda: len(host.probed("out")) > 1500)
        host.kill()
        (host.folder / "cure").touch()
        return ["first", *ids]

    return leave


def test_uncommitted_lines_are_cut_even_if_they_would_differ(host, uncommitted):
    ids = uncommitted("stamps = 1")
    host.start().drain()
    assert host.probed("out") == ids


@pytest.mark.parametrize("ending", ["\n", ""])
def test_another_writers_line_stays_after_a_kill(host, uncommitted, ending):
    ids = uncommitted()
    with open(host.folder / "out", "a") as file:
        file.write("a note by hand" + ending)
    send(host.start(), "last")
    assert sorted(host.probed("out")) == sorted([*ids, "hand", "last"])


def test_a_line_that_a_power_cut_tore_is_completed(host, uncommitted):
    ids = uncommitted()
    (host.folder / "state/plugins/p/writes").write_bytes(b"")
    os.truncate(host.folder / "out", len(host.read("out")) - 30)
    host.start().drain()
    assert host.probed("out") == ids


def test_lines_stay_if_the_journal_is_gone(host, uncommitted):
    uncommitted()
    written = host.probed("out")
    shutil.rmtree(host.folder / "state/journal")
    send(host.start(), "last")
    assert host.probed("out") == [*written, "last"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_renamed_ledger_keeps_its_calls(host, end):
    send(host.configure(LEDGER).start(), *range(1000))
    (host.folder / "ledger.db").rename(host.folder / "old.db")
    getattr(host, end)()
    send(host.start(), "new")
    assert len(calls_in(host.folder / "old.db")) == 1000
    assert calls_in(host.folder / "ledger.db") == ["new"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_ledger_that_is_renamed_during_a_query_keeps_its_calls(host, end):
    send(host.configure(LEDGER).start(), "first")
    with contextlib.closing(sqlite3.connect(host.folder / "ledger.db", timeout=20)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entry").fetchall()
        send(host, "second")
        (host.folder / "ledger.db").rename(host.folder / "old.db")
        getattr(host, end)()
        send(host.start(), "new")
    assert sorted(calls_in(host.folder / "old.db")) == ["first", "second"]
    assert calls_in(host.folder / "ledger.db") == ["new"]


@pytest.mark.parametrize("renames", [1, 2, 3])
def test_a_ledger_is_renamed_after_each_kill_between_its_write_and_the_commit(host, renames):
    def undo_commits():
        host.stop()
        shutil.copytree(host.folder / "cursors", cursors, dirs_exist_ok=True)

    cursors = host.folder / "state/plugins/ledger"
    send(host.configure(LEDGER).start(), "first")
    host.stop()
    shutil.copytree(cursors, host.folder / "cursors")
    for n in range(renames):
        send(host.start(), n)
        undo_commits()
        (host.folder / "ledger.db").rename(host.folder / f"old{n}.db")
    host.start().drain()
    undo_commits()
    send(host.start(), "new")
    old = [call_id for path in host.folder.glob("old*.db") for call_id in calls_in(path)]
    assert sorted(old) == [*map(str, range(renames)), "first"]
    assert calls_in(host.folder / "ledger.db") == ["new"]


def test_another_sections_ledger_is_no_predecessor(host):
    cursors = host.folder / "state/plugins/ledger"
    send(host.configure(f"{LEDGER}[plugin other]\nuse = ledger\nfile = other.db").start(), "first")
    host.stop()
    shutil.copytree(cursors, host.folder / "cursors")
    send(host.start(), "second")
    host.stop()
    shutil.copytree(host.folder / "cursors", cursors, dirs_exist_ok=True)
    (host.folder / "ledger.db").unlink()
    host.start().drain()
    assert calls_in(host.folder / "ledger.db") == ["second"]


def test_renaming_the_ledger_under_load(host):
    ledger = host.configure(LEDGER).start().folder / "ledger.db"
    with Load(host) as load:
        for n in range(8):
            time.sleep(0.1)
            wait_for(ledger.exists)
            ledger.rename(host.folder / f"{n}.db")
    host.drain()
    host.stop()
    found = [n for path in host.folder.glob("*.db") if path.stat().st_size for n in calls_in(path)]
    assert sorted(found) == sorted(load.acknowledged)


@pytest.mark.parametrize("replace", [shutil.move, shutil.copyfile])
@pytest.mark.parametrize("killed", [False, True])
def test_a_ledger_that_takes_its_place_is_added_to(host, make_host, replace, killed):
    other = make_host("other").configure(LEDGER)
    other.run([call(id="theirs")])
    send(host.configure(LEDGER).start(), *range(1000))
    replace(other.folder / "ledger.db", host.folder / "ledger.db")
    if killed:
        host.kill()
        host.start()
    send(host, "new")
    assert sorted(calls_in(host.folder / "ledger.db")) == ["new", "theirs"]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_jump_of_the_clock_removes_nothing(host, plugins, restarts):
    clock = ShiftedClock(host, plugins)
    host.configure(LEDGER + "retention = 30d").start()
    for n in range(9):
        host.post([call(id=f"{n}-{i}", padding="x" * 100_000) for i in range(10)])
    host.drain()
    first_segment = host.folder / "state/journal/0000000000000000.seg"
    clock.jump(365 * DAY)
    if restarts:
        host.stop()
        host.start()
    time.sleep(1.5)
    clock.jump(-365 * DAY)
    send(host, "new")
    assert total(host)["calls"] == 91 and first_segment.exists()

    clock.wait(32 * DAY)
    wait_for(lambda: not first_segment.exists() and not calls_in(host.folder / "ledger.db"))


def test_a_new_ledger_under_a_wrong_clock_drops_no_call(host, plugins):
    clock = ShiftedClock(host, plugins)
    host.configure(LEDGER + "retention = 30d").start().stop()
    (host.folder / "ledger.db").rename(host.folder / "old.db")
    clock.jump(365 * DAY)
    host.start().post([call(id="new", ts=time.time())])
    host.drain()
    assert calls_in(host.folder / "ledger.db") == ["new"]
