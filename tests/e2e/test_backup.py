"""Backup, restore, upgrade and move, with the commands of docs/operations.md."""

import gzip
import re
import shutil
import subprocess
import time

import pytest
from harness import BINARY, ROOT, call, lines, wait_for
from ledger_tools import LEDGER, total
from load import Load
from log_tools import append, rotate

PAGE = (ROOT / "docs/operations.md").read_text()
PLUGINS = (
    LEDGER
    + """
[plugin jsonl]
file = archive
on = ModelCallComplete
[plugin cost-logger]
file = costs
[plugin budget]
limit = 1000000
period = month
"""
)


def follow_manual(host, title, backup):
    script = re.search(rf"# {title}.*?```sh\n(.*?)```", PAGE, re.DOTALL)[1]
    names = {
        "PATH": f"{BINARY.parent}:{host.env['PATH']}",
        "SIGNALBUS_CONFIG": host.ini,
        "BACKUP": backup,
        "STATE": host.folder / "state",
        "LEDGER": host.folder / "ledger.db",
    }
    subprocess.run(["sh", "-ec", script], env=host.env | names, check=True)


def archived(host):
    return sorted(event["id"] for event in host.read_json("archive"))


def logged(host):
    return len(re.findall(r"^\d{4}-", host.read("costs"), re.MULTILINE))


def counted(host):
    """The number of $1 calls, on which the ledger and the budget must agree."""
    host.drain()
    spent = re.search(rb'"spent_usd": ?([\d.]+)', host.request("GET", "/v1/budget")[1])
    assert total(host)["cost_usd"] == float(spent[1])
    return int(float(spent[1]))


def wait_for_more(load, count=200):
    goal = len(load.acknowledged) + count
    wait_for(lambda: len(load.acknowledged) >= goal)


def test_restore_a_backup_taken_under_load(host, tmp_path):
    host.configure(PLUGINS).start()
    with Load(host, cost_usd=1) as load:
        wait_for_more(load)
        before = len(load.acknowledged)
        follow_manual(host, "Backup", tmp_path / "backup")
        wait_for_more(load)
    everything = sorted(load.acknowledged)
    host.drain()
    host.stop()
    follow_manual(host, "Restore", tmp_path / "backup")
    assert before <= counted(host.start()) < len(everything)
    assert archived(host) == everything and logged(host) == len(everything)
    assert "bytes past its last commit" in host.read("stderr")

    host.post([call(id=n, cost_usd=1) for n in everything])
    assert counted(host) == len(everything) and archived(host) == everything


@pytest.mark.parametrize("rotated", [False, True])
def test_a_backlog_in_the_backup_is_not_written_twice(host, plugins, tmp_path, rotated):
    slow = f"[plugin p]\nuse = {plugins['probe']}\nfile = out\non = ModelCallComplete\n"
    host.configure(slow + "fault = retry\nin = every-event\ncured_by = cure\n" + LEDGER).start()
    ids = [str(n) for n in range(50)]
    host.post([call(id=n) for n in ids])
    follow_manual(host, "Backup", tmp_path / "backup")
    (host.folder / "cure").touch()
    host.drain()
    host.stop()
    if rotated:
        (host.folder / "out").rename(host.folder / "out.1")
    follow_manual(host, "Restore", tmp_path / "backup")
    host.start().post([call(id="new")])
    host.drain()
    assert host.probed("out.1") + host.probed("out") == [*ids, "new"]


def test_followed_lines_that_are_read_again_count_once(host, tmp_path):
    def append(numbers):
        with open(host.folder / "in.jsonl", "ab") as file:
            now = time.strftime("%FT%TZ", time.gmtime())
            file.write(lines([call(id=str(n), ts=now, cost_usd=1) for n in numbers]))
        wait_for(lambda: str(numbers[-1]) in archived(host))

    host.configure(PLUGINS, "follow = in.jsonl").start()
    append(range(10))
    follow_manual(host, "Backup", tmp_path / "backup")
    host.post([{"type": "TakesASeq"}])
    append(range(10, 30))
    host.stop()
    follow_manual(host, "Restore", tmp_path / "backup")
    host.start()
    append(range(30, 35))
    assert counted(host) == logged(host) == len(archived(host)) == 35


@pytest.mark.parametrize("between", ["restart", "restore", "rotation"])
def test_lines_that_are_read_again_late_and_in_another_order(host, tmp_path, between):
    def add_log(number):
        event = call(id=str(number), ts=now + number / 1000, cost_usd=1)
        (host.folder / f"in{number}.jsonl").write_bytes(lines([event]))
        wait_for_logs()

    def wait_for_logs():
        count = len(list(host.folder.glob("in*.jsonl")))
        wait_for(lambda: total(host)["calls"] == count)
        host.drain()

    now = time.time()
    host.configure(PLUGINS, "follow = in*.jsonl").start()
    add_log(0)
    follow_manual(host, "Backup", tmp_path / "first")
    add_log(1)
    add_log(2)
    host.stop()
    (host.folder / "in1.jsonl").unlink()
    follow_manual(host, "Restore", tmp_path / "first")
    host.start()
    wait_for_logs()
    follow_manual(host, "Backup", tmp_path / "second")
    add_log(3)
    host.stop()
    if between == "restore":
        follow_manual(host, "Restore", tmp_path / "second")
    if between == "rotation":
        (host.folder / "archive").rename(host.folder / "archive.1")
    host.start()
    add_log(1)
    if between == "rotation":
        (host.folder / "archive").write_text(host.read("archive.1") + host.read("archive"))
    assert archived(host) == ["0", "1", "2", "3"] and logged(host) == 4


def test_a_restore_after_the_archive_was_rotated_and_copied(host, tmp_path):
    def add_log(number):
        event = call(id=str(number), cost_usd=number + 1)
        (host.folder / f"in{number}.jsonl").write_bytes(lines([event]))
        wait_for(lambda: str(number) in archived(host))
        host.drain()

    host.configure(PLUGINS, "follow = in*.jsonl").start()
    add_log(0)
    follow_manual(host, "Backup", tmp_path / "backup")
    (host.folder / "archive").rename(tmp_path / "moved")
    shutil.copy(tmp_path / "moved", host.folder / "archive.1")
    add_log(1)
    host.stop()
    follow_manual(host, "Restore", tmp_path / "backup")
    host.start()
    add_log(2)
    assert archived(host) == ["1", "2"]


def write_and_wait(host, events, calls):
    append(host.folder / "in.jsonl", events)
    wait_for(lambda: total(host)["calls"] == calls)
    host.drain()


def lines_in(host, stem):
    """In a plugin's file and its rotations, without the cost log's totals."""
    texts = [
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in host.folder.glob(f"{stem}*")
    ]
    return len(re.findall(rb"(?m)^(?:\{|\d{4}-)", b"".join(texts)))


@pytest.mark.parametrize("way", [None, "create", "compress", "truncatecompress"])
def test_followed_lines_with_no_time_or_id_are_not_written_again(host, tmp_path, way):
    alike = [call(cost_usd=1)] * 5
    host.configure(PLUGINS, "follow = in.jsonl").start()
    write_and_wait(host, alike, 5)
    follow_manual(host, "Backup", tmp_path / "backup")
    host.post([call(cost_usd=1)])
    for calls in (11, 16, 21):
        write_and_wait(host, alike, calls)
        for name in ("archive", "costs") if way and calls < 21 else ():
            rotate(host.folder / name, way)
    host.stop()
    follow_manual(host, "Restore", tmp_path / "backup")
    write_and_wait(host.start(), [], 20)
    assert lines_in(host, "archive") == lines_in(host, "costs") == 21
    assert "taken for the same" in host.read("stderr")

    # The posted call never comes again, and a new line is not mistaken for it.
    write_and_wait(host, alike, 25)
    assert lines_in(host, "archive") == lines_in(host, "costs") == 26
    assert "taken for new ones" in host.read("stderr")


def test_a_restore_after_the_archive_of_that_time_was_deleted(host, tmp_path):
    host.configure(PLUGINS, "follow = in.jsonl").start()
    write_and_wait(host, [call(id="0")], 1)
    follow_manual(host, "Backup", tmp_path / "backup")
    (host.folder / "archive").unlink()
    write_and_wait(host, [call(id="1")], 2)
    host.stop()
    follow_manual(host, "Restore", tmp_path / "backup")
    write_and_wait(host.start(), [call(id="2")], 3)
    assert archived(host) == ["1", "2"]
    assert "lack the place of its last commit" in host.read("stderr")


def test_move_to_another_machine(make_host, tmp_path):
    old, new = make_host("old").configure(PLUGINS).start(), make_host("new").configure(PLUGINS)
    with Load(old, cost_usd=1) as load:
        wait_for_more(load)
        load.host = new
        wait_for(lambda: load.failures >= 10)
        follow_manual(old, "Backup", tmp_path / "backup")
        old.stop()
        for name in ("archive", "costs"):
            shutil.copy(old.folder / name, new.folder)
        shutil.rmtree(old.folder)
        follow_manual(new, "Restore", tmp_path / "backup")
        new.start()
        wait_for_more(load)
    assert counted(new) == logged(new) == len(load.acknowledged)
    assert archived(new) == sorted(load.acknowledged)


def test_upgrade_under_load(host, tmp_path):
    host.configure(PLUGINS).start()
    with Load(host, cost_usd=1) as load:
        wait_for_more(load)
        follow_manual(host, "Backup", tmp_path / "backup")
        follow_manual(host, "Upgrade", tmp_path / "backup")
        host.stop()
        host.start()
        wait_for_more(load)
    assert counted(host) == logged(host) == len(load.acknowledged)
    assert archived(host) == sorted(load.acknowledged)


def test_set_aside_events_are_in_it_and_it_is_private(host, plugins, tmp_path):
    faulty = f"[plugin p]\nuse = {plugins['probe']}\nfile = out\non = ModelCallComplete\n"
    host.configure(faulty + "fault = fail\ncured_by = cure\n" + LEDGER).start()
    host.post([call(id="1", service="bad")])
    host.drain()
    backup = tmp_path / "backup"
    host.command("backup", backup)
    assert [path for path in [backup, *backup.rglob("*")] if path.stat().st_mode & 0o077] == []
    assert "is not empty" in host.command("backup", backup, status=2).stderr
    host.stop()
    follow_manual(host, "Restore", backup)
    (host.folder / "cure").touch()
    host.start().command("replay", "p")
    wait_for(lambda: host.probed("out") == ["1"])


def test_a_config_that_was_not_reloaded_hides_no_ledger(host, tmp_path):
    host.configure(LEDGER).start().configure("")
    assert "[plugin ledger]" in host.command("backup", tmp_path / "first", status=1).stderr
    host.command("reload")
    host.command("backup", tmp_path / "second")


def test_a_backup_right_after_the_ledger_is_renamed(host, tmp_path):
    host.configure(LEDGER).start().post([call()])
    host.drain()
    (host.folder / "ledger.db").rename(host.folder / "old.db")
    host.command("backup", tmp_path / "backup")
    assert (tmp_path / "backup/plugins/ledger/ledger.db").exists()
