"""The digest plugin, on a daemon whose clock the tests set."""

import os
import signal
import time
from datetime import datetime

import pytest
from harness import call, wait_for
from ledger_tools import DAY, LEDGER
from shifted_clock import ShiftedClock

LISTENER = "[plugin jsonl]\non = SpendDigest\nfile = digests.jsonl\n"
A_TICK = 0.7


class Office:
    def __init__(self, host, plugins):
        self.host, self.clock = host, ShiftedClock(host, plugins)

    def open(self, now, options="", zone="Europe/Berlin", grace="0s"):
        self.clock.jump(self.seconds_to(now))
        sections = (
            f"{LEDGER}{LISTENER}[plugin digest]\nfile = ledger.db\ngrace = {grace}\n{options}"
        )
        return self.host.configure(sections, f"timezone = {zone}").start()

    def seconds_to(self, moment):
        return int(datetime.fromisoformat(moment).timestamp() - time.time()) - self.clock.date + 1

    def wait_until(self, moment):
        self.clock.wait(self.seconds_to(moment))

    def set_clock(self, moment):
        self.clock.jump(self.seconds_to(moment))

    def digests(self, count):
        wait_for(lambda: len(self.host.read_json("digests.jsonl")) >= count)
        return self.host.read_json("digests.jsonl")

    def dates(self, count):
        """Of all digests, once there are so many and the plugin has had time for another."""
        self.digests(count)
        time.sleep(A_TICK)
        return [digest["date"] for digest in self.digests(count)]


@pytest.fixture
def office(host, plugins):
    return Office(host, plugins)


def spent(day, dollars, model="opus", **fields):
    return call(ts=f"2027-03-{day:02}T12:00:00Z", cost_usd=dollars, model=model, **fields)


def test_the_figures_and_the_message(office):
    host = office.open("2027-03-10T08:00+01:00")
    coder = {"agent_name": "Coder"}
    host.post([spent(1, 20), spent(4, 20), spent(8, 10, **coder), spent(8, 10, "haiku", **coder)])
    host.post([spent(9, 24, **coder), spent(9, 5, "haiku", **coder)])
    host.post(
        [spent(9, 1, "haiku", cost_source="guessed", **coder), *[spent(9, None, "acme-1")] * 2]
    )
    host.post([call(ts="2027-03-09T23:00:00Z", cost_usd=1000)])
    office.wait_until("2027-03-10T09:00+01:00")
    (digest,) = office.digests(1)
    assert digest["message"].split("\n") == [
        "Spend on Tuesday 9 March: $30.00 in 5 calls, up 50% from $20.00 the day before.",
        "By model: opus +$14.00, haiku −$4.00",
        "By agent: Coder +$10.00",
        "Unpriced, and so not in these sums: 2 calls to acme-1.",
        "Guessed: the cost of 1 call.",
        "March so far: $90.00. At the rate of the last 7 days, it ends at $310.00.",
    ]
    assert (
        digest.items()
        >= {
            "from": "2027-03-08T23:00:00.000Z",
            "spend_usd": 30,
            "previous_spend_usd": 20,
            "change_percent": 50,
            "unpriced_models": ["acme-1"],
            "guessed_calls": 1,
            "daily_rate_usd": 10,
            "month_end_usd": 310,
        }.items()
    )
    assert digest["changes"][1] == {
        "by": "model",
        "name": "haiku",
        "spend_usd": 6,
        "previous_spend_usd": 10,
    }


def test_a_week_in_a_young_ledger(office):
    host = office.open(
        "2027-03-09T17:00+01:00", "period = week\nat = Tue\xa017:30\nby = labels.team"
    )
    host.post([spent(6, 4, labels={"team": "a\nb"}), spent(7, 2), spent(8, 100)])
    office.wait_until("2027-03-09T17:30+01:00")
    assert office.digests(1)[0]["message"].split("\n") == [
        "Spend in the week from Monday 1 March: $6.00 in 2 calls, after nothing the week before.",
        "By labels.team: a\\nb +$4.00, (none) +$2.00",
        "March so far: $6.00. At the rate of the last 2 days, it ends at $78.00.",
    ]


def test_once_through_kills_and_downtime(office):
    host = office.open("2027-03-02T10:00+01:00", grace="1m")
    host.post([spent(2, 1), spent(4, 1)])
    host.drain()
    host.kill()
    office.wait_until("2027-03-06T10:00+01:00")
    host.start()
    assert office.dates(0) == []
    office.clock.wait(61)
    office.digests(1)
    host.kill()
    host.start()
    time.sleep(A_TICK)
    office.clock.wait(61)
    assert office.dates(3) == ["2027-03-02", "2027-03-04", "2027-03-05"]


def test_a_time_that_the_clocks_skip(office):
    office.open("2027-03-28T01:59+01:00", "at = 02:30")
    assert office.dates(0) == []
    office.wait_until("2027-03-28T03:00+02:00")
    office.digests(1)
    office.wait_until("2027-03-29T02:30+02:00")
    short = office.digests(2)[1]
    assert (short["from"], short["to"]) == ("2027-03-27T23:00:00.000Z", "2027-03-28T22:00:00.000Z")


def test_a_time_that_the_clocks_repeat(office):
    office.open("2027-10-31T02:00+02:00", "at = 02:30")
    for moment in ("02:30+02:00", "02:00+01:00", "02:30+01:00"):
        office.wait_until(f"2027-10-31T{moment}")
        assert office.dates(1) == ["2027-10-30"]


def test_a_clock_that_is_set_back_repeats_nothing(office):
    office.open("2027-03-01T08:00+13:00", zone="Pacific/Auckland")
    office.wait_until("2027-03-01T09:00+13:00")
    assert office.digests(1)[0]["message"].endswith("February ended at $0.00.")
    for moment in ("2001-01-01T12:00Z", "2027-03-01T10:00+13:00"):
        office.set_clock(moment)
        assert office.dates(1) == ["2027-02-28"]


def test_nor_does_one_that_is_set_back_after_the_machine_was_off(office):
    host = office.open("2027-03-02T10:00+01:00")
    host.post([spent(2, 1), spent(3, 1)])
    host.stop()
    office.set_clock("2027-03-04T10:00+01:00")
    host.start()
    office.digests(2)
    for moment in ("2027-03-01T12:00Z", "2027-03-04T10:05+01:00"):
        office.set_clock(moment)
        time.sleep(A_TICK)
    assert office.dates(2) == ["2027-03-02", "2027-03-03"]


def test_a_clock_that_was_ahead_costs_no_digest(office):
    host = office.open("2027-03-02T10:00+01:00")
    host.post([spent(2, 1)])
    office.set_clock("2027-03-03T10:00+01:00")
    office.digests(1)
    office.set_clock("2027-03-02T10:05+01:00")
    time.sleep(A_TICK)
    host.post([spent(2, 5)])
    office.wait_until("2027-03-03T09:00+01:00")
    assert [digest["spend_usd"] for digest in office.digests(2)] == [1, 6]


def test_it_waits_for_the_ledger(office):
    host = office.open("2027-03-10T08:00+01:00")
    ledger = host.plugin("ledger")["pid"]
    os.kill(ledger, signal.SIGSTOP)
    host.post([spent(9, 7)])
    office.clock.wait(DAY // 24)
    early = office.dates(0)
    os.kill(ledger, signal.SIGCONT)
    assert early == [] and office.digests(1)[0]["spend_usd"] == 7


def test_check_finds_a_ledger_that_is_not_there(host):
    digest = "[plugin digest]\nfile = ledger.db\n"
    for config, message in (
        (digest, 'ledger: found "ledger", expected the name of another [plugin NAME], and there'),
        (f"{digest}ledger = ledgr\n{LEDGER}", 'did you mean "ledger"?'),
    ):
        assert message in host.configure(config).command("check", status=2).stderr
    host.configure(f"{digest}ledger = books\n[plugin books]\nuse = ledger\nfile = ledger.db")
    host.command("check")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("at = 25:00", "6: at: expected a time"),
        ("at = 9.30", "7: at: expected a colon"),
        ("at = 09:60", "9: at: expected minutes"),
        ("at = 9:00 pm", "10: at: expected nothing after"),
        ("at = Monday 09:00", "needs period = week"),
        ("at = Mnday 09:00\nperiod = week", "6: at: expected a day"),
        ("by = model, team", "13: by: expected model, agent, service or labels.NAME"),
        ("changes = 0", "changes: expected 1 to 10"),
    ],
)
def test_check_points_at_the_mistake(host, line, message):
    host.configure(f"[plugin digest]\nfile = ledger.db\n{line}\n{LEDGER}")
    error = host.command("check", status=2).stderr
    assert "signalbus.ini:7:" in error and message in error.replace(" [plugin digest]:", "")
