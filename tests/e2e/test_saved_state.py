"""A large saved state costs what changed, and stays in step with the position."""

import re
from pathlib import Path

import pytest
from harness import call, wait_for

WHOLE = 20000 * 16


@pytest.fixture
def counting(host, plugins):
    return host.configure(f"[plugin c]\nuse = {plugins['counters']}").start()


def counted(host):
    host.drain()
    return int(host.request("GET", "/sum")[1])


def send_singly(host, count):
    for _ in range(count):
        host.post([call()])
        host.drain()


def bytes_written(pid):
    return int(re.search(r"wchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[1])


def slots(host):
    return sorted((host.folder / "state/plugins/c").glob("cursor.*"))


def test_one_event_writes_a_few_kilobytes(counting):
    send_singly(counting, 3)
    pid = counting.plugin("c")["pid"]
    before = bytes_written(pid)
    send_singly(counting, 10)
    assert 0 < bytes_written(pid) - before < 10 * 4096


def test_it_is_exact_and_bounded_across_kills(counting):
    for _ in range(5):
        for _ in range(4):
            counting.post([call()] * 1500)
        counting.kill()
        counting.start()
    assert counted(counting) == 30000
    assert all(WHOLE < slot.stat().st_size < 1.6 * WHOLE for slot in slots(counting))


@pytest.mark.parametrize("slot", [0, 1])
def test_damage_to_one_copy_costs_nothing(counting, slot):
    send_singly(counting, 5)
    counting.kill()
    with open(slots(counting)[slot], "r+b") as file:
        file.seek(WHOLE // 2)
        file.write(b"damage")
    counting.start()
    wait_for(lambda: counted(counting) == 5)
