"""The ledger plugin: what it stores, and that it stores each event once."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from harness import ROOT, call, lines, wait_for
from ledger_tools import DAY, LEDGER, NOON, connect, grouped, query, report, run_end, tool, total


@pytest.fixture
def host(host):
    return host.configure(LEDGER)


def run_file(host, name, events):
    (host.folder / name).write_bytes(lines(events))
    host.command("run", name)


def count_calls(host):
    return query(host, "SELECT count(*) FROM model_calls")[0][0]


def test_views_show_each_kind_of_event(host):
    who = {"ts": NOON + 0.25, "agent_id": "r1", "service": "shop", "labels": {"team": "a"}}
    usage = {"input_tokens": 1, "cache_read_tokens": 2, "cache_write_tokens": 3, "output_tokens": 4}
    host.run(
        [
            call(**who, agent_name="A", usage=usage, duration_ms=12.5, provider="p", id="e1"),
            call(**who, model="unheard-of", cost_usd=0),
            {"type": "ModelCallFailed", "model": "m", **who},
            tool(**who, success=False, tool_use_id="t1"),
            run_end(**who, agent_name="A", turns=2, total_cost_usd=5),
        ]
    )
    columns = "ts, agent_name, service, labels ->> 'team', provider, duration_ms, cost_picousd"
    assert query(host, f"SELECT {columns} FROM model_calls WHERE id = 'e1'") == [
        ("2026-12-01T12:00:00.250Z", "A", "shop", "a", "p", 12.5, 10**9)
    ]
    columns = "input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, cost_usd"
    assert query(host, f"SELECT {columns}, cost_source FROM model_calls ORDER BY model") == [
        (1, 2, 3, 4, 0.001, "reported"),
        (None, None, None, None, None, "unpriced"),
    ]
    assert query(host, "SELECT model FROM failed_model_calls") == [("m",)]
    assert query(host, "SELECT tool_name, tool_use_id, success FROM tool_calls") == [
        ("search", "t1", 0)
    ]
    columns = "turns, calls, unpriced_calls, cost_picousd, stated_cost_picousd"
    assert query(host, f"SELECT {columns} FROM runs") == [(2, 2, 1, 10**9, 5 * 10**12)]


def test_documented_columns_and_queries_work(host):
    host.run([call(agent_id="r", labels={"team": "a"}), tool(agent_id="r"), run_end(agent_id="r")])
    page = (ROOT / "docs/ledger.md").read_text()
    examples = re.findall(r"^    (SELECT .*?;)", page, re.MULTILINE | re.DOTALL)
    assert examples and all(query(host, example) for example in examples)
    for view in ("model_calls", "failed_model_calls", "tool_calls", "runs"):
        for (column,) in query(host, f"SELECT name FROM pragma_table_info('{view}')"):
            assert f"`{column}`" in page


def test_files_are_private_and_hold_no_input_or_error(host):
    host.start().post(
        [
            {"type": "ToolCallStarted", "tool_name": "t", "input": {"q": "SECRET"}},
            tool(success=False, error="SECRET", mine="SECRET"),
            {"type": "ModelCallFailed", "error": "SECRET"},
        ]
    )
    host.drain()
    files = list(host.folder.glob("ledger.db*"))
    assert len(files) == 3 and total(host)["tool_failures"] == 1
    for file in files:
        assert file.stat().st_mode & 0o777 == 0o600
        assert b"SECRET" not in file.read_bytes()


@pytest.mark.parametrize("fields", [{}, {"ts": NOON}], ids=["arrival time", "own time"])
def test_two_files_both_count_and_the_same_file_counts_once(host, fields):
    for _ in range(2):
        run_file(host, "a", [call(**fields)] * 3)
        run_file(host, "b", [call(cost_usd=1, **fields)] * 2)
        assert total(host)["cost_usd"] == Decimal("2.003")


def test_a_file_that_has_grown_adds_only_its_new_events(host):
    events = [call(ts=NOON + i) for i in range(10)]
    run_file(host, "a", events[:6])
    run_file(host, "a", events)
    assert count_calls(host) == 10


def test_an_id_counts_once_even_with_another_time(host):
    host.run([call(id="e1", ts=NOON, cost_usd=1)])
    host.run([call(id="e1", ts=NOON + 40 * DAY, cost_usd=1), call(id="e1", service="other")])
    assert total(host)["cost_usd"] == Decimal("1.001")


def test_ids_are_remembered_past_what_memory_holds(host):
    def tools(numbers, ts):
        return "".join(f'{{"type":"ToolCallComplete","id":"{n}","ts":{ts}}}\n' for n in numbers)

    host.run(tools(range(270_000), NOON))
    host.run(tools(range(0, 300_000, 10), NOON + DAY))
    assert query(host, "SELECT count(*) > 0 FROM old_key") == [(1,)]
    assert grouped(host, "day", "tool_calls") == {"2026-12-01": 270_000, "2026-12-02": 3000}


def test_runs_at_the_same_time_share_a_ledger(host):
    def feed(n):
        own = [call(model=f"m{n}-{i % 50}", ts=NOON + i) for i in range(3000)]
        host.run(own + [call(id=f"shared-{i}", model="shared") for i in range(3000)])

    with ThreadPoolExecutor() as pool:
        list(pool.map(feed, range(3)))
    calls = grouped(host, "model", "calls")
    assert calls.pop("shared") == 3000
    assert len(calls) == 150 and set(calls.values()) == {60}


def test_a_locked_ledger_waits_and_loses_nothing(host):
    host.run([call()])
    with connect(host) as db:
        db.execute("BEGIN IMMEDIATE")
        host.start().post([call(model="new")] * 5)
        wait_for(lambda: "database is locked" in host.read("stderr"))
        assert total(host)["calls"] == 1
    host.drain()
    assert grouped(host, "model", "calls") == {"new": 5, "test-model": 1}


def test_a_ledger_that_cannot_grow_waits_and_loses_nothing(host):
    host.start(preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    host.post([call()])
    host.drain()
    worker = host.plugin("ledger")["pid"]
    unlimited = resource.prlimit(worker, resource.RLIMIT_FSIZE)
    resource.prlimit(worker, resource.RLIMIT_FSIZE, (100_000, unlimited[1]))
    host.post([call(id=str(i), model=f"m{i % 7}") for i in range(3000)])
    wait_for(lambda: "will retry" in host.read("stderr"))
    resource.prlimit(worker, resource.RLIMIT_FSIZE, unlimited)
    host.drain()
    assert total(host)["calls"] == 3001
    assert len(grouped(host, "model", "calls")) == 8


def test_a_reader_does_not_hold_up_the_writer(host):
    host.start()
    with connect(host) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM model_calls").fetchall()
        host.post([call()])
        host.drain()
    assert count_calls(host) == 1 and "retry" not in host.read("stderr")


def test_a_ledger_that_is_moved_away_is_whole_and_a_new_one_starts(host):
    host.start().post([call()] * 2)
    host.drain()
    (host.folder / "ledger.db").rename(host.folder / "old.db")
    host.post([call()] * 3)
    host.drain()
    assert total(host)["calls"] == 3
    assert total(host, "--file", "old.db")["calls"] == 2


def test_replay_adds_older_events_once(host):
    host.configure("[plugin jsonl]\nfile = all.jsonl").start().post([call(ts=NOON)] * 4)
    host.configure("[plugin jsonl]\nfile = all.jsonl\n" + LEDGER).command("reload")
    host.post([call(ts=NOON + 1)])
    host.command("replay", "--history", "ledger")
    wait_for(lambda: count_calls(host) >= 5)
    host.drain()
    assert total(host)["calls"] == 5


def test_it_works_in_a_thread(host):
    host.configure(LEDGER + "isolation = thread").run([call()] * 3)
    assert count_calls(host) == 3


def test_check_leaves_no_trace(host):
    host.command("check")
    assert os.listdir(host.folder) == ["signalbus.ini"]
    host.run([call()])
    before = {file: file.stat().st_mtime_ns for file in [host.folder, *host.folder.iterdir()]}
    host.command("check")
    assert {file: file.stat().st_mtime_ns for file in before} == before


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "file"),
        ("file = /dev/null/ledger.db", "Not a directory"),
        ("file = -", "expected a regular file"),
        ("file = signalbus.ini", "not a database"),
        ("file = ledger.db\nretention = 12m", "m stands for minutes"),
    ],
)
def test_bad_settings_are_refused(host, settings, message):
    done = host.configure("[plugin ledger]\n" + settings).command("check", status=2)
    assert message in done.stderr


def test_a_newer_format_and_a_foreign_database_are_refused(host):
    host.run([call()])
    query(host, "PRAGMA user_version = 3")
    for command, status in ("check", 2), ("run", 2), ("report", 1):
        assert "it has format 3" in host.command(command, status=status).stderr
    query(host, "PRAGMA application_id = 0")
    assert "another program's database" in host.command("run", status=2).stderr


def test_retention_removes_old_days_and_reports_say_so(host):
    now = time.time()
    old = call(ts=now - 40 * DAY, id="old", labels={"user": "FORGOTTEN"})
    host.run([old, call(ts=now - DAY, id="new", cost_usd=1)])
    assert report(host)["notes"] == []

    host.configure(LEDGER + "retention = 30d").run([])
    assert query(host, "SELECT count(*) FROM name WHERE text LIKE '%FORGOTTEN%'") == [(0,)]
    assert query(host, "SELECT count(*) FROM old_key") == [(1,)]
    assert "are not recorded" in host.run([old, call(id="new")]).stderr
    assert total(host)["cost_usd"] == 1
    assert "removed by the ledger's retention" in host.command("report").stdout
    assert report(host, "--since", "7d")["notes"] == []


def test_the_daemon_summarizes_and_late_events_still_count(host):
    def is_summarized():
        return not query(host, "SELECT * FROM unsummarized")

    host.start().post([call(ts=NOON + i) for i in range(100)])
    host.drain()
    wait_for(is_summarized)
    assert query(host, "SELECT count(*) FROM summary") == [(1,)]
    host.post([call(ts=NOON + 50.5)])
    host.drain()
    assert total(host)["calls"] == 101


def test_reports_follow_entries_that_are_deleted_by_hand(host):
    host.run([call(ts=NOON, agent_id="keep"), call(ts=NOON, agent_id="drop")])
    query(host, "DELETE FROM entry WHERE agent_id = 'drop'")
    assert total(host)["calls"] == 1


def logged_total(host):
    """The cost log's count and sum, from its lines."""
    calls = host.read_json("costs.log", parse_float=Decimal)
    return len(calls), sum(line["cost_usd"] for line in calls)


def ledger_total(host):
    sums = "count(*), sum(cost_picousd / 1000000), sum(cost_picousd % 1000000)"
    count, micro, pico = query(host, f"SELECT {sums} FROM model_calls")[0]
    return count, Decimal(micro * 10**6 + pico).scaleb(-12)


def send_through_kills(host, events, pick):
    """Kills the daemon or the ledger's worker right after some of the batches."""
    size = len(events) // 40 + 1
    host.start()
    for number, start in enumerate(range(0, len(events), size)):
        host.post("".join(events[start : start + size]))
        if number % 5 == 2:
            time.sleep(pick.random() / 10)
            if number % 10 == 2:
                os.kill(wait_for(lambda: host.plugin("ledger")["pid"]), signal.SIGKILL)
            else:
                host.kill()
                host.start()
    host.drain()


def test_cost_log_ledger_report_and_budget_agree_in_any_order_and_after_kills(make_host, long):
    generator = ["python3", ROOT / "tests/bench/gen_events.py", str(1_000_000 if long else 12_000)]
    made = subprocess.run([*generator, "5"], capture_output=True, check=True, text=True).stdout
    events = []
    for number, line in enumerate(made.split("\n")[:-1]):
        event = json.loads(line)
        if number % 2:
            event.pop("cost_usd", None)
        if number % 3 == 0:
            event["id"] = str(number)
        events.append(json.dumps(event) + "\n")
    sections = LEDGER + "[plugin cost-logger]\nfile = costs.log\nformat = json"
    sections += "\n[plugin budget]\nlimit = 1000000\nperiod = month"
    calm, rough = make_host("calm").configure(sections), make_host("rough").configure(sections)

    run_file(calm, "events", "".join(events))
    pick = random.Random(5)
    pick.shuffle(events)
    send_through_kills(rough, events, pick)

    expected = logged_total(calm)
    assert expected[0] == made.count('"ModelCallComplete"')
    for host in calm, rough:
        figures = total(host)
        assert logged_total(host) == ledger_total(host) == expected
        assert (figures["calls"], figures["cost_usd"]) == expected
    assert report(rough) == report(calm)
    assert query(rough, "PRAGMA integrity_check") == [("ok",)]
    answer = (rough if rough.process else rough.start()).request("GET", "/v1/budget?at=2026-12-01")
    assert json.loads(answer[1], parse_float=Decimal)["budgets"][0]["spent_usd"] == expected[1]
