"""A daemon with an archive, a cost log, a ledger and a budget, and what each of them holds."""

import contextlib
import errno
import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from harness import Host, assert_sane, call
from shifted_clock import ShiftedClock

CENTS = 25  # For each call.
CONFIG = """
[plugin archive]
use = jsonl
file = out/archive.jsonl
on = ModelCallComplete
timeout = 3s
{archive_filter}

[plugin cost-logger]
file = out/cost.log
timeout = 3s

[plugin ledger]
file = ledger.db
retention = 30d
timeout = 3s

[plugin {budget}]
use = budget
limit = {limit}
period = month
timeout = 3s

{extra}
"""


def mount_small_disk(folder):
    command = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", folder]
    return subprocess.run(command, capture_output=True).returncode == 0


class Installation(Host):
    def __init__(self, plugins, wants_small_disk):
        self.root = Path(tempfile.mkdtemp(prefix="signalbus-model-"))
        self.disk = self.root / "disk"
        self.disk.mkdir()
        self.has_small_disk = wants_small_disk and mount_small_disk(self.disk)
        super().__init__(self.disk / "0/site")
        (self.folder / "out").mkdir()
        self.ts = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        # The clock's file must not move with the installation.
        self.clock = ShiftedClock(SimpleNamespace(folder=self.root, env=self.env), plugins)
        self.settings = {"archive_filter": "", "budget": "team", "limit": 1000, "extra": ""}
        self.write_config()

    def write_config(self, follow="logs/*/*.jsonl, links/**/*.jsonl", **changes):
        self.configure(CONFIG.format(**self.settings | changes), f"follow = {follow}")

    def calls(self, numbers):
        """Each has its number as its agent's name, and no id that would hide a double."""
        return [call(agent_name=f"call{n}x", cost_usd=CENTS / 100, ts=self.ts) for n in numbers]

    def move(self, by_copy):
        old = self.folder
        self.folder = self.disk / str(int(old.parent.name) + 1) / "site"
        self.ini = self.folder / self.ini.name
        self.folder.parent.mkdir()
        subprocess.run([*(["cp", "-a"] if by_copy else ["mv"]), old, self.folder], check=True)
        shutil.rmtree(old.parent)

    @contextlib.contextmanager
    def full_disk(self):
        with open(self.disk / "ballast", "wb") as ballast:
            size, step = 0, 64 << 20
            while step >= 4096:
                try:
                    os.posix_fallocate(ballast.fileno(), size, step)
                    size += step
                except OSError as error:
                    assert error.errno == errno.ENOSPC
                    step //= 2
            yield
        (self.disk / "ballast").unlink()

    def in_files(self, stem):
        """The calls in a plugin's file and its rotations."""
        found = Counter()
        for path in (self.folder / "out").glob(f"{stem}*"):
            text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            # The cost log's totals are indented.
            found.update(map(int, re.findall(rb"(?m)^\S.*call(\d+)x.*\n", text)))
        return found

    def in_ledgers(self):
        found = Counter()
        for path in self.folder.glob("*.db"):
            with contextlib.closing(sqlite3.connect(path, timeout=20)) as db:
                if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'model_calls'").fetchall():
                    rows = db.execute("SELECT agent_name, cost_usd FROM model_calls")
                    found.update(int(name[4:-1]) for name, cost in rows if cost == CENTS / 100)
        return found

    def in_budget(self):
        """The number of calls that its sum stands for, or None if it does not answer."""
        status, body = self.request("GET", f"/v1/budget?at={self.ts[:10]}")
        if status not in (200, 429):
            return None
        return json.loads(body)["budgets"][0]["spent_usd"] * 100 / CENTS

    def remove(self):
        if self.process:
            self.kill()
        stderr = self.read("stderr")
        if self.has_small_disk:
            subprocess.run(["umount", "--lazy", self.disk], check=True)
        shutil.rmtree(self.root)
        assert_sane(stderr)
