"""Every part reads a zone, and a time in it, in the same way."""

import json
import time

from harness import call, wait_for


def test_utc_plus_two_is_ahead_for_events_budgets_and_reports(host):
    sections = """
        [plugin ledger]
        file = ledger.db
        [plugin budget]
        limit = 1
        warn_at = none
        timezone = UTC+2
        [plugin jsonl]
        file = all.jsonl
    """
    host.configure(sections, "timezone = UTC+2").run([call(ts="2026-03-01T01:00", cost_usd=2)])
    event, alert = host.read_json("all.jsonl")
    assert event["ts"] == "2026-02-28T23:00:00.000Z"
    assert alert["period_start"] == "2026-03-01T00:00:00+02:00"
    for flags, day in [((), "2026-03-01"), (("--timezone", "UTC-2"), "2026-02-28")]:
        report = host.command("report", "--by", "day", "--format", "json", *flags)
        assert [row["day"] for row in json.loads(report.stdout)["rows"]] == [day]


def test_replay_reads_since_in_the_configs_zone(host):
    def minutes_from_now(minutes):
        return time.strftime("%FT%R", time.gmtime(time.time() + 9 * 3600 + minutes * 60))

    def replay(since, status=0):
        return host.command("replay", "new", "--since", since, status=status)

    host.env["TZ"] = "America/Los_Angeles"
    host.configure("", "timezone = UTC+9").start().post([call(id="1")])
    host.configure("[plugin new]\nuse = jsonl\nfile = new.jsonl", "timezone = UTC+9").command(
        "reload"
    )
    assert "replaying 0" in replay(minutes_from_now(5)).stdout
    assert "replaying 1 " in replay(minutes_from_now(-5)).stdout
    wait_for(lambda: '"id":"1"' in host.read("new.jsonl"))
    for since in ("today", "yesterday", "2026-12", "2026-12-01", "1970-01-01", "7d"):
        replay(since)
    assert "expected a date" in replay("soon", status=2).stderr
