"""What operators and machines do to a daemon, beside a plain model of what it acknowledged.

MODEL_STEPS, a list of step names with commas between, leaves all other steps out.
"""

import contextlib
import functools
import gzip
import itertools
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

from harness import lines
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from log_tools import WAYS, append, rotate
from model.installation import Installation

PATIENCE_SECONDS = 20
DAY = 86_400
logs = st.integers(0, 1)
counts = st.sampled_from([1, 2, 10, 45, 300])


def step(when=lambda self: True, **arguments):
    def decorate(method):
        chosen = os.environ.get("MODEL_STEPS", method.__name__).split(",")
        if method.__name__ not in chosen:
            return method

        @functools.wraps(method)
        def recorded(self, *given, **drawn):
            if not given:
                self.history.append(f"{method.__name__} {drawn}")
            method(self, *given, **drawn)

        return precondition(when)(rule(**arguments)(recorded))

    return decorate


def difference(name, found, expected):
    lost, extra = sorted((expected - found).elements()), sorted((found - expected).elements())
    if not lost and not extra:
        return []
    return [f"{name}: {len(lost)} lost {lost[:5]}, {len(extra)} too many {extra[:5]}"]


class Operator(RuleBasedStateMachine):
    def __init__(self, plugins):
        super().__init__()
        self.plugins = plugins
        self.site = None
        self.history = []

    @initialize(ways=st.tuples(*[st.sampled_from(list(WAYS))] * 2), small_disk=st.booleans())
    def install(self, ways, small_disk):
        self.site = Installation(self.plugins, small_disk)
        self.ways = ways
        self.history.append(f"install {ways} {small_disk}")
        self.serials = itertools.count()
        self.backup = None
        # The model: the calls that were written or accepted, and those that a restore gave up.
        self.count = 0
        self.written = set()
        self.posted = set()
        self.given_up = set()
        for log in (0, 1):
            self.write(log, 3, False)
        self.post(3)
        self.settle()

    def log(self, number):
        return self.site.folder / f"logs/app{number}/app{number}.jsonl"

    def new_numbers(self, count):
        self.count += count
        return range(self.count - count, self.count)

    def new_name(self, folder, ending):
        (self.site.folder / folder).mkdir(parents=True, exist_ok=True)
        return self.site.folder / folder / f"n{next(self.serials)}{ending}"

    def up(self):
        return self.site if self.site.process else self.site.start()

    def down(self):
        if self.site.process:
            self.site.stop()

    def differences(self, with_budget=True):
        site = self.site
        everything = Counter(self.written | self.posted)
        kept = everything - Counter(self.given_up)
        found = difference("archive", site.in_files("archive"), everything)
        found += difference("cost log", site.in_files("cost"), everything)
        found += difference("ledger", site.in_ledgers(), kept)
        if with_budget and (spent := site.in_budget()) != len(kept):
            found.append(f"budget: {spent} calls, not {len(kept)}")
        return found

    def settle(self):
        """Waits until everything agrees with the model."""
        self.up()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (found := self.differences()) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not found, "; ".join(found)

    # Events.

    @step(log=logs, count=counts, in_two_parts=st.booleans())
    def write(self, log, count, in_two_parts):
        numbers = self.new_numbers(count)
        text = lines(self.site.calls(numbers))
        append(self.log(log), text[:-30] if in_two_parts else text)
        if in_two_parts:
            time.sleep(0.01)
            append(self.log(log), text[-30:])
        self.written.update(numbers)

    @step(count=counts)
    def post(self, count):
        numbers = self.new_numbers(count)
        status, body = self.up().request("POST", "/v1/events", lines(self.site.calls(numbers)))
        assert status in (200, 503), body
        if status == 200:
            self.posted.update(numbers)

    @step()
    def wait(self):
        self.settle()

    # Files.

    @step(log=logs, before=counts, times=st.integers(1, 3))
    def rotate_log(self, log, before, times):
        for _ in range(times):
            self.write(log, before, False)
            rotate(self.log(log), self.ways[log])

    @step(log=logs, how=st.sampled_from(["rename", "copy", "link", "symlink", "gzip", "move"]))
    def give_log_another_name(self, log, how):
        self.write(log, 2, False)
        old, new = self.log(log), self.new_name("links/deep/er", ".jsonl")
        if how == "rename":
            old.rename(old.with_name(new.name))
        elif how == "link":
            os.link(old, new)
        elif how == "symlink":
            new.symlink_to(os.path.relpath(old, new.parent))
        elif how == "gzip":
            new.write_bytes(gzip.compress(old.read_bytes()))
        else:
            shutil.copy(old, new)
        if how == "move":
            old.unlink()

    @step(name=st.sampled_from(["archive.jsonl", "cost.log"]))
    def rotate_output(self, name):
        rotate(self.site.folder / "out" / name, "delaycompress")

    @step()
    def rename_ledger(self):
        with contextlib.suppress(FileNotFoundError):
            (self.site.folder / "ledger.db").rename(self.new_name(".", ".db"))
        self.backup = None

    # The installation.

    @step(by_copy=st.booleans())
    def move(self, by_copy):
        self.down()
        self.site.move(by_copy)

    def new_backup(self):
        folder = self.site.root / f"backup{next(self.serials)}"
        self.backup = (folder, set(self.posted), set(self.given_up), dict(self.site.settings))
        return folder

    @step()
    def back_up(self):
        self.up().command("backup", self.new_backup())

    @step(while_idle=st.booleans())
    def back_up_by_hand(self, while_idle):
        if while_idle:
            self.settle()
            self.site.drain()
        else:
            self.down()
        folder = self.new_backup()
        (folder / "plugins/ledger").mkdir(parents=True)
        subprocess.run(["cp", "-a", self.site.folder / "state", folder], check=True)
        for path in self.site.folder.glob("ledger.db*"):
            shutil.copy(path, folder / "plugins/ledger")

    @step(lambda self: self.backup)
    def restore(self):
        """Calls that were posted since the backup stay only in the archive and the cost log."""
        folder, posted, given_up, settings = self.backup
        site = self.site
        self.post(2)
        self.settle()
        self.down()
        shutil.rmtree(site.folder / "state")
        for path in site.folder.glob("ledger.db*"):
            path.unlink()
        ledger = (folder / "plugins/ledger").glob("*")
        subprocess.run(["cp", "-a", folder / "state", *ledger, site.folder], check=True)
        site.settings = dict(settings)
        site.write_config()
        self.given_up = given_up | (self.posted - posted)

    # The config.

    @step(edit=st.sampled_from(["budget", "limit", "archive_filter"]), is_running=st.booleans())
    def edit_config(self, edit, is_running):
        site = self.up()
        serial = next(self.serials)
        values = {
            "budget": f"team{serial}",
            "limit": 5 + serial,
            "archive_filter": f"when = cost_usd < {1 + serial}",
        }
        if not is_running:
            self.down()
        site.settings[edit] = values[edit]
        site.write_config()
        if is_running:
            site.command("reload")
        self.up()

    @step(fault=st.sampled_from(["syntax", "init", "loop"]))
    def reload_bad_config(self, fault):
        site = self.up()
        probe = self.plugins["probe"]
        broken = f"[plugin broken]\nuse = {probe}\nfault = fail\nin = init\ndelay = 100ms"
        faults = {
            "syntax": {"extra": "[plugin"},
            "init": {"extra": broken},
            "loop": {"follow": "out/*.jsonl"},
        }
        site.write_config(archive_filter="when = cost_usd > 1", **faults[fault])
        replies = []
        reload = threading.Thread(
            target=lambda: replies.append(site.command("reload", status=None))
        )
        reload.start()
        while reload.is_alive():
            self.post(2)
            time.sleep(0.02)
        site.write_config()
        assert replies[0].returncode != 0, "the reload was not refused"

    # The machine.

    @step(how=st.sampled_from([signal.SIGTERM, signal.SIGKILL]))
    def stop(self, how):
        self.up().stop(how)

    @step()
    def start(self):
        self.up()

    @step(worker=st.integers(0, 3), how=st.sampled_from([signal.SIGKILL, signal.SIGSTOP]))
    def stop_worker(self, worker, how):
        if pid := self.up().status()["plugins"][worker].get("pid"):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, how)

    @step(lambda self: self.site.has_small_disk, log=logs, then_kill=st.booleans())
    def fill_disk(self, log, then_kill):
        self.up()
        self.write(log, 300, False)
        with self.site.full_disk():
            for _ in range(4):
                self.post(2000)
            time.sleep(0.1)
            if then_kill:
                self.site.kill()

    @step(days=st.sampled_from([-365, -1, 1, 365]), restart=st.booleans())
    def step_clock(self, days, restart):
        if restart:
            self.down()
        self.site.clock.jump(days * DAY)
        self.post(2)
        self.write(0, 2, False)
        time.sleep(0.3)
        self.site.clock.jump(-days * DAY)

    def show_failure(self, kind, error, traceback):
        """A race does not repeat, and Hypothesis then shows no sequence."""
        error = error or sys.exc_info()[1]
        if isinstance(error, Exception):
            print(*self.history, error, self.site.read("stderr")[-3000:], sep="\n")

    def teardown(self):
        if not self.site:
            return
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(self.site.remove)
            cleanup.push(self.show_failure)
            if sys.exc_info()[0]:
                return
            # Once these have come, so has anything that would be read twice.
            for log in (0, 1):
                self.write(log, 1, False)
            self.settle()
            self.down()
            assert not self.differences(with_budget=False)
