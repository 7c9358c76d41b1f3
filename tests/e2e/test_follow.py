"""Followed files: each line counts once, whatever becomes of its file."""

import bz2
import contextlib
import gzip
import json
import lzma
import os
import resource
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from harness import call, lines, wait_for
from log_tools import WAYS, append, rotate

ARCHIVE = "[plugin jsonl]\nfile = out\n"


def numbered(start, stop=None):
    return [{"type": "T", "n": n} for n in range(start, start + 1 if stop is None else stop)]


def timed(start, stop=None):
    events = numbered(start, stop)
    return [event | {"ts": f"2027-01-01T00:00:00.{event['n']:06}Z"} for event in events]


def archived(host):
    return [event.get("n") for event in host.read_json("out")]


def expect(host, numbers):
    """Waits for these, and then for a line in a new file, by when a double would have come."""
    numbers = sorted(numbers)

    def ours():
        return sorted(n for n in archived(host) if n is not None)

    with contextlib.suppress(AssertionError):
        wait_for(lambda: len(ours()) >= len(numbers), 15)
    mark = str(time.time_ns())
    append(host.folder / f"marks/{mark}.mark", [{"type": "Mark", "mark": mark}])
    wait_for(lambda: mark in host.read("out"))
    assert ours() == numbers


def follow(host, pattern="var/logs/*.jsonl", sections=ARCHIVE):
    (host.folder / "var/logs").mkdir(parents=True, exist_ok=True)
    host.configure(sections, f"follow = {pattern}, marks/*.mark")
    return host.folder / "var/logs/app.jsonl"


def read_once(host, count=100, pattern="var/logs/*.jsonl"):
    log = follow(host, pattern)
    append(log, numbered(0, count))
    expect(host.start(), range(count))
    return log


@pytest.fixture(params=["up", "down"])
def meanwhile(request, host):
    """Does its block with the daemon up, or down."""

    @contextlib.contextmanager
    def block():
        if request.param == "down":
            host.stop()
        yield
        if request.param == "down":
            host.start()

    return block


@pytest.mark.parametrize("name", ["other.jsonl", "done.txt", "old/app.jsonl.1", "../old/app.jsonl"])
def test_a_renamed_file_is_read_on(host, meanwhile, name):
    log = read_once(host)
    with meanwhile():
        append(log, numbered(100, 110))
        (log.parent / name).parent.mkdir(exist_ok=True)
        log.rename(log.parent / name)
    append(log.parent / name, numbered(110))
    expect(host, range(111))


@pytest.mark.parametrize("pattern", ["var/logs/*.jsonl", "var/**/app*"])
def test_each_way_of_logrotate(host, meanwhile, pattern):
    log = follow(host, pattern)
    logs = {way: log.with_name(f"app-{way}.jsonl") for way in WAYS}
    count = 0

    def write_all():
        nonlocal count
        for path in logs.values():
            append(path, numbered(count, count + 50))
            count += 50

    write_all()
    expect(host.start(), range(count))
    with meanwhile():
        for _ in range(3):
            write_all()
            for way, path in logs.items():
                rotate(path, way)
        write_all()
    expect(host, range(count))
    host.kill()
    expect(host.start(), range(count))


def test_what_was_rotated_before_the_first_start_is_history(host):
    log = follow(host)
    append(log, numbered(0))
    rotate(log, "compress")
    append(log, numbered(1))
    expect(host.start(), [1])
    rotate(log, "compress")
    append(log.with_name("app.1.jsonl.txt"), numbered(2))
    append(log.parent / "../other/app.jsonl.1", numbered(3))
    rotate(log, "compress")
    expect(host, [1])


@pytest.mark.parametrize("count", [1, 3, 1000])
def test_copies_and_links_add_nothing(host, meanwhile, count):
    log = read_once(host, count)
    with meanwhile():
        shutil.copy(log, log.with_name("copy.jsonl"))
        os.link(log, log.with_name("hard.jsonl"))
        log.with_name("soft.jsonl").symlink_to(log)
        log.with_name("packed.jsonl").write_bytes(gzip.compress(log.read_bytes()))
        log.with_name("part.jsonl").write_bytes(lines(numbered(0, count * 9 // 10)))
        append(log, numbered(count))
    expect(host, range(count + 1))


def test_a_copy_that_goes_its_own_way_adds_only_that(host, meanwhile):
    log = read_once(host)
    copy = shutil.copy(log, log.with_name("copy.jsonl"))
    expect(host, range(100))
    with meanwhile():
        append(log, numbered(100, 105))
        append(copy, numbered(105, 110))
    expect(host, range(110))


@pytest.mark.parametrize("header", [1, 50])
def test_files_that_start_alike_both_count(host, meanwhile, header):
    log = follow(host)
    append(log, numbered(0, header) + numbered(100, 120))
    expect(host.start(), [*range(header), *range(100, 120)])
    with meanwhile():
        append(log.with_name("b.jsonl"), numbered(0, header) + numbered(120))
    expect(host, [*range(header), *range(header), *range(100, 121)])
    assert ("starts with the same 50 lines" in host.read("stderr")) == (header == 50)


@pytest.mark.parametrize("count", [2, 20, 1000])
@pytest.mark.parametrize("is_seen", [False, True])
def test_lines_with_times_show_a_copy_though_both_files_grow(host, count, is_seen):
    log = follow(host)
    append(log, timed(0, count - 1))
    expect(host.start(), range(count - 1))
    host.stop()
    append(log, timed(count - 1))
    copy = shutil.copy(log, log.with_name("copy.jsonl"))
    if is_seen:
        expect(host.start(), range(count))
        host.stop()
    append(log, timed(count, count + 5))
    append(copy, timed(count + 5, count + 10))
    expect(host.start(), range(count + 10))


def test_a_file_that_starts_alike_line_by_line_counts_whole(host):
    log = read_once(host, 10)
    other = log.with_name("b.jsonl")
    for n in range(3):
        append(other, numbered(2 * n, 2 * n + 2))
        expect(host, range(10))
    append(other, numbered(10))
    expect(host, [*range(6), *range(11)])


def test_a_rotation_in_the_middle_of_a_line_is_reported(host):
    log = read_once(host, 1)
    append(log, '{"type":"T",')
    rotate(log, "create")
    wait_for(lambda: "app.jsonl.1 was rotated in the middle of a line" in host.read("stderr"))
    append(log.with_name("app.jsonl.1"), '"n":1}\n')
    expect(host, [0, 1])


def test_files_that_differ_only_in_the_middle_both_count(host):
    log = follow(host)
    for n in (500, 501):
        append(log.with_name(f"{n}.jsonl"), numbered(0, 90) + numbered(n) + numbered(90, 180))
    expect(host.start(), [*range(180), *range(180), 500, 501])


def test_a_header_counts_in_each_file_that_goes_on(host):
    log = read_once(host, 1)
    other = log.with_name("b.jsonl")
    append(other, numbered(0))
    expect(host, [0])
    append(log, numbered(1))
    append(other, numbered(2))
    expect(host, [0, 0, 1, 2])


@pytest.mark.parametrize("first", ["app.jsonl", "b.jsonl"])
def test_a_header_of_several_lines_counts_in_each_file_that_goes_on(host, meanwhile, first):
    log = read_once(host, 5)
    other = log.with_name("b.jsonl")
    append(other, numbered(0, 5))
    expect(host, range(5))
    append(log.with_name(first), numbered(5))
    expect(host, range(6))
    with meanwhile():
        append(other if first == log.name else log, numbered(6))
    expect(host, [*range(5), *range(7)])


def test_two_rotations_by_hand(host):
    log = read_once(host)
    host.stop()
    append(log.with_name("app.jsonl.backup"), numbered(999))
    os.utime(log.with_name("app.jsonl.backup"), (1e9, 1e9))
    for n, ending in enumerate([".old", ".bak", ".monday"]):
        append(log, numbered(100 + n))
        log.rename(f"{log}{ending}")
    append(log, numbered(103))
    expect(host.start(), [*range(102), 103])
    assert "app.jsonl.monday is not read" in host.read("stderr")
    assert host.status()["unread_files"] == [f"{log}.monday"]
    assert f"{log}.monday" in host.command("status").stdout
    follow(host, "var/logs/*.jsonl, var/logs/*.monday")
    host.command("reload")
    expect(host, range(104))
    wait_for(lambda: not host.status()["unread_files"])


@pytest.mark.parametrize("prefix", [b"", b"INFO "])
def test_lines_that_end_with_a_carriage_return(host, meanwhile, prefix):
    log = follow(host)
    text = lines(numbered(0, 6)).replace(b"\n", b"\r").replace(b"{", prefix + b"{")
    append(log, text[: len(text) // 2 + 5])
    expect(host.start(), range(3))
    with meanwhile():
        append(log, text[len(text) // 2 + 5 :])
        shutil.copy(log, log.with_name("copy.jsonl"))
    expect(host, range(6))


EDITS = [
    "sed -i 1,30d app.jsonl",
    "sed -i.bak 1,20d app.jsonl",
    "sed -i '3s/T/Edited/' app.jsonl",
    "sed 5d app.jsonl > draft && cat draft > app.jsonl && rm draft",
    "sed -i -e 1d -e '$d' app.jsonl",
    "sed -i 's/$/\\r/' app.jsonl",
    "tail -n 3 app.jsonl > draft && mv draft app.jsonl",
]


def test_an_edited_file_is_read_on(host, meanwhile):
    log = read_once(host)
    for count, edit in enumerate(EDITS, 100):
        with meanwhile():
            subprocess.run(edit, shell=True, cwd=log.parent, check=True)
            append(log, numbered(count))
        expect(host, range(count + 1))
    assert "app.jsonl was edited, and is read on after line 70" in host.read("stderr")


@pytest.mark.parametrize("edited", ["$", "90,$", "1,$"])
def test_edited_last_lines_are_known_by_their_times(host, meanwhile, edited):
    log = follow(host)
    append(log, timed(0, 100))
    expect(host.start(), range(100))
    with meanwhile():
        subprocess.run(["sed", "-i", f'{edited}s/"T"/"Edited"/', log], check=True)
        append(log, timed(100))
    expect(host, range(101))


def test_edited_last_lines_without_times_count_again_and_are_named(host):
    log = read_once(host)
    host.stop()
    subprocess.run(["sed", "-i", "91,$s/T/Edited/", log], check=True)
    expect(host.start(), [*range(100), *range(90, 100)])
    assert "after line 90; lines after it that were only changed" in host.read("stderr")


@pytest.mark.parametrize("backup", ["", ".bak"])
def test_lines_that_were_not_read_before_an_edit_count_once(host, backup):
    log = read_once(host)
    host.stop()
    append(log, numbered(100, 130))
    subprocess.run(["sed", f"-i{backup}", "1,50d", log], check=True)
    expect(host.start(), range(130))


@pytest.mark.parametrize("dropped", [0, 700])
def test_a_file_that_is_saved_in_place_piece_by_piece(host, dropped):
    log = read_once(host, 1000)
    text = lines(numbered(0, dropped) + numbered(dropped + 1, 1001))
    with open(log, "wb", buffering=0) as editor:
        for at in range(0, len(text), 4096):
            editor.write(text[at : at + 4096])
            time.sleep(0.02)
    expect(host, range(1001))
    log.write_bytes(lines(numbered(1001)))
    expect(host, range(1002))


def test_a_rewritten_file_with_a_few_of_the_old_lines_is_new(host):
    log = read_once(host)
    host.stop()
    log.write_bytes(lines(numbered(100, 110) + numbered(97, 100)))
    expect(host.start(), [*range(110), 97, 98, 99])
    assert "app.jsonl no longer has the lines that were read" in host.read("stderr")


def test_the_same_lines_written_again_after_a_rotation_count(host):
    log = follow(host)
    append(log, numbered(7) * 3)
    expect(host.start(), [7] * 3)
    rotate(log, "create")
    append(log, numbered(7))
    expect(host, [7] * 3)
    append(log, numbered(7))
    expect(host, [7] * 5)


def test_the_installation_moves(host):
    log = read_once(host)
    host.stop()
    append(log, numbered(100))
    rotate(log, "beside")
    append(log, numbered(101))
    rotate(log, "beside")
    moved = shutil.copytree(host.folder, host.folder.with_name("moved"))
    append(log, numbered(999))
    host.folder, host.ini = moved, moved / host.ini.name
    expect(host.start(), range(102))


def test_a_position_outlives_its_file(host, tmp_path):
    log = read_once(host)
    host.stop()
    away = shutil.copytree(log.parent, tmp_path / "far/away/logs")
    shutil.rmtree(log.parent)
    expect(host.start(), range(100))
    wait_for(lambda: "app.jsonl held is not to be found" in host.read("stderr"))
    host.stop()
    host.start()
    append(away / log.name, numbered(100))
    away.rename(log.parent)
    expect(host, range(101))


def test_a_lost_file_is_named_though_a_stranger_has_its_inode(host):
    log = read_once(host)
    host.stop()
    log.rename(log.with_name("stranger.jsonl")).write_bytes(lines(numbered(100)))
    expect(host.start(), range(101))
    wait_for(lambda: "app.jsonl held is not to be found" in host.read("stderr"))


def test_the_target_of_a_link_is_rotated(host, meanwhile):
    log = follow(host)
    target = host.folder / "pods/one/0.log"
    append(target, numbered(0, 3))
    log.symlink_to(target)
    expect(host.start(), range(3))
    with meanwhile():
        for n in (3, 4):
            append(target, numbered(n))
            rotate(target, "compress")
        append(target, numbered(5))
    expect(host, range(6))


def test_a_writer_goes_on_with_a_deleted_file(host):
    log = read_once(host, 1)
    with open(log, "ab", buffering=0) as writer:
        log.unlink()
        expect(host, [0])
        writer.write(lines(numbered(1)))
    expect(host, [0, 1])


def test_two_stars_match_any_depth(host):
    follow(host, "in/**/*.jsonl")
    append(host.folder / "in/a.jsonl", numbered(0))
    append(host.folder / "in/x/a.jsonl", numbered(1))
    append(host.folder / "in/x/a.txt", numbered(9))
    (host.folder / "in/x/loop").symlink_to("..")
    host.start()
    append(host.folder / "in/y/z/deep/a.jsonl", numbered(2))
    expect(host, range(3))


def test_a_pattern_that_is_removed_and_comes_back(host):
    log = read_once(host)
    follow(host, "nothing")
    host.command("reload")
    expect(host, range(100))
    append(log, numbered(100))
    expect(host, range(100))
    follow(host)
    host.command("reload")
    expect(host, range(101))


@pytest.mark.parametrize("packer", [gzip, lzma, bz2])
def test_a_compressed_file_that_arrives_in_pieces(host, packer):
    log = follow(host)
    packed = packer.compress(lines(numbered(0, 5000))) + packer.compress(lines(numbered(5000)))
    append(log, packed[:-30])
    host.start()
    wait_for(lambda: archived(host))
    append(log, packed[-30:])
    expect(host, range(5001))
    assert "refused" not in host.read("stderr")


@pytest.mark.parametrize("packer", [gzip, lzma, bz2])
def test_a_damaged_compressed_file_is_named(host, packer):
    packed = packer.compress(lines(numbered(0, 5000)))
    append(follow(host), packed[:10] + b"\xff" * 50 + packed[60:])
    host.start()
    wait_for(lambda: "app.jsonl: its compressed data is damaged" in host.read("stderr"))


def test_many_files_take_few_descriptors_and_little_saving(host):
    log = follow(host)
    for n in range(1100):
        append(log.with_name(f"{n}.jsonl"), [{"type": "Header"}, *numbered(n)])
    host.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    expect(host, range(1100))
    assert len(os.listdir(f"/proc/{host.process.pid}/fd")) < 150
    host.post([call()])
    host.stop()
    state = host.folder / "state/followed"
    before = state.read_bytes()
    append(log.with_name("5.jsonl"), numbered(1100))
    expect(host.start(), range(1101))
    host.stop()
    after = state.read_bytes()
    assert after.startswith(before) and len(after) - len(before) < 2000


def test_a_torn_save_is_ignored_and_damage_is_refused(host):
    log = read_once(host)
    host.stop()
    state = host.folder / "state/followed"
    state.write_bytes(state.read_bytes()[:-9])
    append(log, numbered(100))
    expect(host.start(), range(101))
    host.stop()
    state.write_bytes(state.read_bytes().replace(b"marks", b"sparm", 1))
    assert "followed is damaged" in host.command("serve", status=None).stderr


def version_1_entry(path: Path, seed):
    """As release 0.1.0 saved a file that it had read to its end."""
    text = path.read_bytes()
    sample = zlib.crc32(text[:512] + text[-512:])
    fields = [path.stat().st_ino, seed, len(text), text.count(b"\n"), sample]
    return f"(b'{path}', {json.dumps(fields)[1:-1]}, false)"


def test_version_1_migrates(host, tmp_path):
    log = follow(host, "var/logs/*.jsonl, var/logs/*.gz")
    logs = [log.with_name(f"{name}.jsonl") for name in ("plain", "rotated", "late", "longer")]
    for i, path in enumerate(logs):
        append(path, numbered(1000 * (i % 3), 1000 * (i % 3) + 40 + i))
    append(log.with_name("read-before.gz"), gzip.compress(lines(numbered(9000))))
    entries = ", ".join(version_1_entry(path, 77 + i) for i, path in enumerate(logs))
    append(host.folder / "state/followed", f"SBfollow1\n[{entries}]")
    time.sleep(0.05)
    for n, path in enumerate(logs):
        append(path, numbered(100 + n))
    rotate(logs[1], "compress")
    append(logs[1], numbered(104))
    rotate(logs[1], "compress")
    away = tmp_path / "away"
    logs[2].rename(away)
    expect(host.start(), [100, 101, 103, 104])
    host.kill()
    assert (host.folder / "state/followed").read_bytes().startswith(b"SBfollow2\n")
    shutil.copy(away, logs[2])
    expect(host.start(), range(100, 105))


def test_a_large_file_counts_once_though_it_is_copied_and_the_daemon_killed(host):
    log = follow(host, sections=f"{ARCHIVE}on = T")
    padding = lines([{"type": "Padding", "text": "x" * 1000}]) * 99
    append(log, b"".join(lines(numbered(n)) + padding for n in range(300)))
    host.start()
    wait_for(lambda: archived(host))
    host.kill()
    shutil.copy(log, log.with_name("a.jsonl"))
    append(log, numbered(300))
    host.start()
    wait_for(lambda: 300 in archived(host))
    host.drain()
    assert archived(host) == list(range(301))
    assert host.status()["events"]["refused"] == 0


@pytest.mark.parametrize("pattern", ["var/logs/*.jsonl", "var/**/*.gz", "link/audit.*"])
def test_following_a_plugins_file_is_refused(host, plugins, pattern):
    section = f"[plugin mine]\nuse = {plugins['probe']}\nfile = var/logs/audit.jsonl"
    (host.folder / "link").symlink_to("var/logs")
    follow(host, pattern, section)
    for command in ("check", "serve"):
        assert "own file" in host.command(command, status=2, timeout=20).stderr
    follow(host, "in/*", section)
    host.start()
    follow(host, pattern, section)
    assert "own file" in host.command("reload", status=None).stderr


def test_a_plugins_file_is_not_read_under_any_name(host):
    log = read_once(host, 1, "var/logs/*")
    out = host.folder / "out"
    log.with_name("soft").symlink_to(out)
    os.link(out, log.with_name("hard"))
    shutil.copy(out, log.with_name("copy"))
    expect(host, [0])
    host.stop()
    log.with_name("packed").write_bytes(gzip.compress(out.read_bytes()))
    out.rename(log.with_name("rotated"))
    expect(host.start(), [])
    assert "a plugin wrote it" in host.read("stderr")


def test_logs_in_the_state_folder_are_read_and_the_hosts_files_are_not(host):
    host.configure("[transform private]\nhash = labels.user").start()
    usage = {"input_tokens": 1}
    host.post([call(id="a", response_id="r" * 16, usage=usage, labels={"user": "ann"})])
    host.stop()
    follow(host, "state/**")
    append(host.folder / "state/inbox/app.jsonl", numbered(0, 3))
    append(host.folder / "state/app.jsonl", numbered(3, 5))
    saved = host.folder / "state/ids.0"
    size = saved.stat().st_size
    host.start().post([call(id="b")])
    wait_for(lambda: saved.stat().st_size > size)
    expect(host, range(5))
    assert host.status()["events"]["refused"] == 0


def test_two_stars_before_a_name_match_any_depth(host):
    log = follow(host, "var/logs/**.jsonl")
    append(log, numbered(0))
    append(log.parent / "a/b/deep.jsonl", numbered(1))
    expect(host.start(), range(2))


def test_a_pattern_that_matches_nothing_is_named(host):
    read_once(host, 1, "var/logs/*.jsonl, var/lgos/*.jsonl")
    assert "lgos/*.jsonl yet" in host.read("stderr")
    assert "logs/*.jsonl yet" not in host.read("stderr")


def test_the_first_line_after_a_large_hole_counts(host):
    """Such a hole is what copytruncate leaves of a log that was not opened to append."""
    with open(follow(host), "wb") as log:
        log.seek(16 << 20)
        log.write(lines(numbered(0, 3)))
    expect(host.start(), range(3))


def test_a_log_is_filled_and_copied_away_just_after_it_was_emptied(host):
    log = read_once(host, 200)
    log.write_text("")
    time.sleep(0.1)
    host.stop()
    append(log, numbered(200, 201))
    rotate(log, "olddir")
    expect(host.start(), range(201))


def test_an_empty_log_is_filled_and_copied_away_unseen(host):
    log = read_once(host, 2)
    rotate(log, "olddir")
    expect(host, range(2))
    host.stop()
    append(log, numbered(2, 4))
    rotate(log, "olddir")
    expect(host.start(), range(4))


def test_an_empty_logs_first_rotation_to_a_folder_beside_it_is_named(host):
    log = follow(host)
    log.touch()
    expect(host.start(), [])
    host.stop()
    append(log, numbered(0))
    rotate(log, "beside")
    expect(host.start(), [])
    assert "rotated/app.jsonl.1.gz is not read" in host.read("stderr")


def test_the_start_of_a_file_that_is_gone_is_named(host):
    log = read_once(host)
    host.stop()
    log.unlink()
    append(log.with_name("part.jsonl"), numbered(0, 90))
    expect(host.start(), range(100))
    assert "part.jsonl is taken for a copy of the start of" in host.read("stderr")


def has_open(host, path):
    for link in Path(f"/proc/{host.process.pid}/fd").iterdir():
        with contextlib.suppress(OSError):
            if link.readlink() == path:
                return True
    return False


def test_a_log_is_emptied_again_during_the_search_for_what_it_held(host):
    """The kill comes before the next round, so the same round has to search again."""
    log = follow(host, sections=f"{ARCHIVE}on = T, Mark")
    padding = lines([{"type": "Padding", "text": "x" * 10_000}]) * 1500
    append(log, padding + lines(numbered(0)))
    expect(host.start(), [0])
    host.stop()
    append(log, lines(numbered(1)) + padding)
    rotate(log, "olddir")
    append(log, numbered(2))
    host.start()
    wait_for(lambda: has_open(host, log.parent / "old/app.jsonl.1"))
    host.process.send_signal(signal.SIGSTOP)
    shutil.copy(log, log.parent / "old/app.jsonl.2")
    log.write_text("")
    host.process.send_signal(signal.SIGCONT)
    wait_for(lambda: 1 in archived(host))
    host.kill()
    expect(host.start(), range(3))
