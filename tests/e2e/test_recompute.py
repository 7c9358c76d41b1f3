"""Costs in the ledger are put right: by `report --recompute`, and by new prices alone."""

import json
import subprocess
import threading
from decimal import Decimal

import pytest
from harness import BINARY, call, wait_for
from ledger_tools import DAY, LEDGER, NOON, connect, grouped, query, report, run_end, total
from test_prices_command import install, published

MILLION = {"input_tokens": 1_000_000}
PICO = 10**12


@pytest.fixture(autouse=True)
def with_ledger(host):
    host.configure(LEDGER)


def mine(**fields):
    return call(ts=NOON, model="mine", cost_usd=0, usage=MILLION) | fields


def priced(rate, model="mine"):
    return LEDGER + f"[price {model}]\ninput = {rate}\noutput = {rate}\n"


def costs(host):
    return query(host, "SELECT cost_picousd, cost_source FROM model_calls ORDER BY ts_ns, id")


def test_a_mistyped_rate_is_corrected_within_the_span_and_recorded(host):
    calls = [mine(ts=NOON + day * DAY, agent_id="r") for day in range(3)]
    host.configure(priced(30)).run(
        [*calls, mine(ts=NOON + DAY + 1, cost_usd=7), run_end(ts=NOON + 3 * DAY, agent_id="r")]
    )
    before = costs(host)
    host.configure(priced(3))
    options = "--recompute", "--since", "2026-12-02", "--until", "2026-12-02"

    text = host.command("report", *options, "--dry-run").stdout
    assert "Costs that would change\n- mine: 1 call, from $30.00 to $3.00 (-$27.00)" in text
    assert costs(host) == before and query(host, "SELECT * FROM corrections") == []

    change = {"model": "mine", "calls": 1, "old_cost_usd": 30, "new_cost_usd": 3}
    assert report(host, *options)["changes"] == [change]
    assert grouped(host, "day", "cost_usd") == {
        "2026-12-01": 30,
        "2026-12-02": 10,
        "2026-12-03": 30,
        "2026-12-04": 0,
    }
    assert query(host, "SELECT cost_picousd, stated_cost_picousd FROM runs") == [(63 * PICO,) * 2]
    assert report(host, *options)["changes"] == []
    columns = "cause, model, calls, old_cost_picousd, new_cost_picousd, until_ns - since_ns"
    assert query(host, f"SELECT {columns} FROM corrections") == [
        ("recompute", "mine", 1, 30 * PICO, 3 * PICO, DAY * 10**9)
    ]
    assert query(host, "SELECT * FROM unsummarized") == []
    assert "goes with --recompute" in host.command("report", "--dry-run", status=2).stderr


AWKWARD = [
    {
        "model": "claude-opus-4-6",
        "usage": {"input_tokens": 900, "output_tokens": 70, "speed": "fast", "inference_geo": "us"},
    },
    {
        "model": "claude-opus-4-6",
        "usage": {
            "input_tokens": 9,
            "output_tokens": 7,
            "iterations": [
                {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3500},
                {"type": "message", "input_tokens": 9, "output_tokens": 7},
            ],
        },
    },
    {
        "model": "gpt-4o-audio-preview",
        "usage": {
            "prompt_tokens": 1000,
            "completion_tokens": 9,
            "prompt_tokens_details": {"audio_tokens": 400},
        },
    },
    {"model": "whisper-1", "provider": "openai", "usage": {"audio_seconds": 61.25}},
    {"model": "gpt-4o", "usage": {"input_tokens": 10, 'odd "\\},[_tokens': 5}},
    {"model": "gpt-4o", "usage": {"input_tokens": 10}, "service_tier": "unheard-of"},
    {"model": "claude-opus-4-99", "usage": {"input_tokens": 10}},
    {"model": "gpt-4o", "usage": {"input_tokens": 10}, "cost_usd": 2, "cost_is_estimate": True},
    {"model": "mine", "usage": {"input_tokens": 10}, "cost_usd": 2, "cost_is_estimate": True},
    {"model": "mine", "usage": {"input_tokens": 10}},
    {"model": "gpt-4o"},
]


def test_a_stored_call_is_priced_again_exactly_as_on_arrival(host):
    events = [call(ts=NOON + i, cost_usd=0) | fields for i, fields in enumerate(AWKWARD)]
    columns = "SELECT cost_picousd, cost_source, cost_note, priced_as FROM model_calls"
    dearer = LEDGER + "[price *]\ndiscount = -50%\n[price mine]\ninput = 1\noutput = 1\n"
    host.configure(dearer).run(events)
    expected = query(host, columns)
    (host.folder / "ledger.db").unlink()

    host.configure(LEDGER).run(events)
    first = query(host, columns)
    assert report(host, "--recompute")["changes"] == [] and query(host, columns) == first
    host.configure(dearer).command("report", "--recompute")
    assert query(host, columns) == expected != first

    rows = query(host, "SELECT conditions, parts, units FROM model_calls")
    assert json.loads(rows[0][0]) == {"speed": "fast", "inference_geo": "us"}
    assert json.loads(rows[1][1])[0]["input_tokens"] == 180_000
    assert json.loads(rows[3][2]) == {"audio_seconds": 61.25}
    assert rows[-2] == (None, None, None)


def test_an_estimate_gives_way_to_own_rates_and_a_bill_does_not(host):
    bill = mine(model="gpt-4o", cost_usd=5)
    host.run([bill, bill | {"ts": NOON + 1, "cost_is_estimate": True}])
    host.configure(priced(1, "gpt-4o")).command("report", "--recompute")
    assert query(host, "SELECT cost_usd, cost_source, reported_cost_picousd FROM model_calls") == [
        (5, "reported", None),
        (1, "computed", 5 * PICO),
    ]


def test_a_cost_whose_rates_are_gone_stays_as_a_guess(host):
    host.configure(priced(3)).run([mine()])
    for _ in range(2):
        host.configure(LEDGER).command("report", "--recompute")
        assert costs(host) == [(3 * PICO, "guessed")]
    host.configure(priced(2)).command("report", "--recompute")
    assert costs(host) == [(2 * PICO, "computed")]


def test_a_killed_correction_matches_its_record_and_is_completed_beside_a_daemon(host):
    count = 30_000
    host.configure(priced(2)).run([mine(ts=NOON + i) for i in range(count)])
    host.configure(priced(1)).start()
    command = [BINARY, "report", "-c", host.ini, "--recompute"]
    with subprocess.Popen(command, env=host.env, stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: query(host, "SELECT * FROM corrections"))
        process.kill()
    [(done,)] = query(host, "SELECT calls FROM corrections")
    assert total(host)["cost_usd"] == 2 * count - done

    sender = threading.Thread(target=lambda: [host.post([mine(id=str(i))]) for i in range(50)])
    sender.start()
    host.command("report", "--recompute")
    sender.join()
    host.drain()
    assert total(host)["cost_usd"] == count + 50
    assert query(host, "SELECT sum(calls) FROM corrections") == [(count,)]
    assert host.plugin("ledger")["last_error"] is None


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_reload_prices_the_stored_unpriced_calls(host, isolation):
    ledger = LEDGER + f"isolation = {isolation}\n"
    host.configure(ledger + "[price other]\ninput = 1\noutput = 1").start()
    host.post([mine(), mine(ts=NOON + 1, model="other")])
    host.drain()
    host.configure(ledger + "[price *]\ninput = 4\noutput = 4").command("reload")
    wait_for(lambda: costs(host) == [(4 * PICO, "computed"), (PICO, "computed")])
    assert query(host, "SELECT cause, model, calls FROM corrections") == [("new prices", "mine", 1)]
    assert host.read("stderr").count("no price for") == 1


def test_a_price_update_prices_the_unpriced_calls_and_no_others(host):
    host.start().post([mine(model="gpt-99"), mine(ts=NOON + 1, model="gpt-4o")])
    host.drain()
    [_, known] = costs(host)
    install(host, published())
    assert total(host)["unpriced_calls"] == 0
    wait_for(lambda: costs(host) == [(9 * PICO, "computed"), known])


def test_a_call_that_waited_in_the_journal_gets_the_new_price(host):
    host.start()
    with connect(host) as lock:
        lock.execute("BEGIN IMMEDIATE")
        host.post([mine()])
        host.kill()
    host.configure(priced(4)).start().drain()
    assert costs(host) == [(4 * PICO, "computed")]


def test_a_report_prices_unpriced_calls_without_changing_the_ledger(host):
    host.run(
        [mine(agent_id="r"), mine(ts=NOON + DAY, model="other"), mine(ts=NOON + 1, cost_usd=1)]
    )
    stored = costs(host)
    found = report(host.configure(priced(4)))
    assert (found["total"]["cost_usd"], found["total"]["unpriced_calls"]) == (5, 1)
    assert found["dearest_runs"][0]["cost_usd"] == 4
    assert [row["cost_note"] for row in found["cost_notes"]] == ["no price for model: other"]
    assert costs(host) == stored
    host.run([])
    assert costs(host)[0] == (4 * PICO, "computed") and report(host) == found


def test_every_format_lists_the_reasons_and_their_cures(host):
    odd = mine(model="gpt-4o", usage=MILLION | {"<b>odd_tokens": 1})
    host.run([odd, odd, mine(model="gpt-4o"), call(ts=NOON, cost_usd=0)])
    unknown, no_usage = report(host, "--by", "day")["cost_notes"]
    assert "<b>odd_tokens" in unknown["cost_note"]
    assert (unknown["calls"], unknown["cost_usd"]) == (2, Decimal(5))
    assert (no_usage["cost_note"], no_usage["calls"], no_usage["cost_usd"]) == ("no usage", 1, None)
    for name in "table", "csv", "html":
        done = host.command("report", "--format", name)
        text = done.stderr if name == "csv" else done.stdout
        assert "no usage" in text and no_usage["cure"] in text and "$5.00" in text
        assert ("&lt;b&gt;odd_tokens" if name == "html" else "<b>odd_tokens") in text


def test_calls_without_usage_are_not_told_to_add_a_price(host):
    host.run([call(ts=NOON, cost_usd=0)])
    text = host.command("report").stdout
    assert "- no usage (1 call, unpriced)" in text and "[price" not in text


def test_it_says_when_the_prices_are_much_older_than_the_calls(host):
    host.run([call(ts="2025-01-01T00:00Z"), call(ts="2100-01-01T00:00Z")])
    assert any("signalbus prices update" in note for note in report(host)["notes"])
    assert report(host, "--until", "2025-12")["notes"] == []


def test_broken_prices_stop_a_correction_but_not_a_report(host):
    host.run([mine()])
    host.configure(LEDGER + "[price mine]\ninput = lots")
    assert any("prices cannot be read" in note for note in report(host)["notes"])
    assert "input" in host.command("report", "--recompute", status=2).stderr
