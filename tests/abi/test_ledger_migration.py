"""A ledger of format 1 is read as it is, and migrates whole."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BINARY, wait_for
from ledger_tools import LEDGER, connect, query, report

VIEWS = "model_calls", "failed_model_calls", "tool_calls", "runs"
MINE = """[price mine]
input = 1000
output = 0
cache_read = 0
cache_write = 0
thousand_searches = 0
"""


@pytest.fixture
def old(host):
    """The released ledger, with copies of its call: guessed, unpriced, and without usage."""
    shutil.copyfile(Path(__file__).parent / "state-1.0/ledger.db", host.folder / "ledger.db")
    with connect(host) as db:
        db.executescript("""
            INSERT INTO name VALUES (900, 'mine', 99999);
            CREATE TEMP TABLE copy AS SELECT * FROM entry WHERE kind = 0;
            UPDATE copy SET key_low = 1, cost_source = 3;
            INSERT INTO entry SELECT * FROM copy;
            UPDATE copy SET key_low = 2, cost_source = 0, cost_picousd = 0, subject = 900,
                priced_as = 0;
            INSERT INTO entry SELECT * FROM copy;
            UPDATE copy SET key_low = 3, has_usage = 0;
            INSERT INTO entry SELECT * FROM copy;
            DELETE FROM summary;
            CREATE VIEW own AS SELECT model FROM model_calls;
            CREATE VIEW broken AS SELECT * FROM gone;
        """)
    return host.configure(LEDGER)


def rows(host, like=None):
    """Each view's columns and rows; with `like`, only as many columns as that has."""
    with connect(host) as db:
        found = {}
        for view in VIEWS:
            cursor = db.execute(f"SELECT * FROM {view}")
            width = len(like[view][0]) if like else None
            found[view] = [row[:width] for row in ([c[0] for c in cursor.description], *cursor)]
        return found


def version(host):
    return query(host, "PRAGMA user_version")[0][0]


def test_every_row_and_report_is_the_same_after_migration(old):
    before, reported = rows(old), report(old)
    assert {"no usage", "no reason was kept"} <= {
        row["cost_note"] for row in reported["cost_notes"]
    }
    assert version(old) == 1
    old.run([])
    assert version(old) == 2
    assert rows(old, before) == before and report(old) == reported
    assert len(query(old, "SELECT * FROM own")) == 4


def test_an_unmigrated_ledger_is_priced_in_reports_and_left_as_it_is(old):
    before = (old.folder / "ledger.db").read_bytes()
    old.configure(LEDGER + MINE)
    found = report(old, "--recompute", "--dry-run")
    assert found["total"]["unpriced_calls"] == 1
    assert {"model": "mine", "calls": 1, "old_cost_usd": 0, "new_cost_usd": 1} in found["changes"]
    assert (old.folder / "ledger.db").read_bytes() == before
    assert report(old, "--recompute")["changes"] == found["changes"] and version(old) == 2


@pytest.mark.parametrize("folder_mode", [0o555, 0o755])
def test_a_read_only_ledger_is_reported_and_gets_no_files_beside_it(old, folder_mode):
    copy = old.folder / "copy"
    copy.mkdir()
    shutil.copyfile(old.folder / "ledger.db", copy / "ledger.db")
    (copy / "ledger.db").chmod(0o444)
    copy.chmod(folder_mode)
    obey_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*obey_modes, BINARY, "report", "--file", copy / "ledger.db", "--format", "json"]
    done = subprocess.run(command, env=old.env, capture_output=True, check=True)
    assert json.loads(done.stdout)["total"]["calls"] == 4
    assert os.listdir(copy) == ["ledger.db"]
    copy.chmod(0o755)


def test_a_migration_that_is_cut_at_any_page_loses_nothing(old, make_host):
    """A kill leaves some start of the write-ahead log, so each one is tried."""
    before, original = rows(old), (old.folder / "ledger.db").read_bytes()
    [(page,)] = query(old, "PRAGMA page_size")
    with connect(old) as reader:
        # An open query keeps the writer from emptying the log.
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM entry").fetchall()
        old.start()
        wait_for(lambda: query(old, "SELECT * FROM sqlite_schema WHERE name = 'prices_tried'"))
        wait_for(lambda: query(old, "SELECT * FROM prices_tried WHERE before_ns > 0"))
        written = (old.folder / "ledger.db-wal").read_bytes()
    versions = set()
    for length in range(32, len(written) + 1, (page + 24) // 2):
        cut = make_host(str(length)).configure(LEDGER)
        (cut.folder / "ledger.db").write_bytes(original)
        (cut.folder / "ledger.db-wal").write_bytes(written[:length])
        assert rows(cut, before) == before
        if version(cut) not in versions:
            versions.add(version(cut))
            cut.run([])
            assert version(cut) == 2 and rows(cut, before) == before
    assert versions == {1, 2}
