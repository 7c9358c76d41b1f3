"""Each format of `signalbus report`, with ordinary and with hostile names."""

import csv
import io
import re
import unicodedata

import pytest
from harness import call
from ledger_tools import LEDGER, NOON, grouped, run_end, tool

HOSTILE = [
    "<script>document.title='broken'</script>",
    '"><img src=x onerror=alert(1)>',
    "</style></table><!--",
    "=1+1",
    " +1",
    "-1",
    "@SUM(A1)",
    "\t=1",
    "a;=1",
    'comma, "quote"',
    "two\nlines\r",
    "\x1b[2J\x9b2J",
    "nul\0after",
    "\u202eright to left",
    "東京のエージェント",
    "W" * 5000,
]
EVERY_NAME = "model,agent,run,service,labels.team"


@pytest.fixture
def host(host):
    return host.configure(LEDGER)


@pytest.fixture
def hostile(host):
    for_each = [
        [
            call(ts=NOON, model=name, agent_name=name, labels={"team": name}, **who),
            tool(ts=NOON, tool_name=name, **who),
        ]
        for name in HOSTILE
        for who in [{"agent_id": name, "service": name}]
    ]
    host.run([event for events in for_each for event in events])
    return host


def test_the_overview_has_every_part(host):
    who = {"ts": NOON, "agent_id": "r1"}
    host.run([call(**who, duration_ms=1234), tool(**who), run_end(**who, agent_name="Coder")])
    text = host.command("report").stdout
    assert text.startswith("2026-12-01 12:00 to 2026-12-01 12:00, UTC\n\nSpend    $0.001\n")
    titles = ["By model", "By agent", "By tool", "Dearest runs", "By day"]
    assert [line for line in text.split("\n") if line in titles] == titles
    assert re.search(r"\nr1 +Coder +2026-12-01 11:59:58 +\$0.001 +1.23\d s +1 +0 +1.23 s", text)


def test_a_table_ends_with_its_total(host):
    host.run([call(ts=NOON, cost_usd=1234.5), call(ts=NOON, model="unheard-of", cost_usd=0)])
    assert host.command("report", "--by", "model").stdout.split("\n")[2:6] == [
        "MODEL             COST  CALLS  UNPRICED  NO USAGE  TOKENS",
        "test-model   $1,234.50      1         0         0       0",
        "unheard-of    unpriced      1         1         1       0",
        "Total       >$1,234.50      2         1         1       0",
    ]


def test_an_empty_ledger_in_every_format(host):
    host.run([])
    assert "No calls or runs" in host.command("report").stdout
    assert grouped(host, "day", "calls") == {}
    assert host.command("report", "--format", "csv").stdout.count("\n") == 1


def test_json_keeps_names_as_they_are(hostile):
    assert set(grouped(hostile, EVERY_NAME, "calls")) == {(name,) * 5 for name in HOSTILE}


def test_tables_send_no_control_to_the_terminal_and_stay_aligned(hostile):
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e]", hostile.command("report").stdout)
    table = hostile.command("report", "--by", EVERY_NAME).stdout.split("\n")[2:-1]
    assert len(table) == len(HOSTILE) + 2
    widths = {sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) for line in table}
    assert len(widths) == 1


def test_csv_has_no_formula_whatever_the_separator(hostile):
    text = hostile.command("report", "--format", "csv", "--by", EVERY_NAME).stdout
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["cost_usd"] for row in rows] == ["0.001"] * len(HOSTILE)
    assert {'comma, "quote"', "'=1+1", "W" * 5000} <= {row["model"] for row in rows}
    for separator in ",;":
        for row in csv.reader(io.StringIO(text), delimiter=separator):
            assert not any(re.match(r"\s*[-=+@]", cell) for cell in row)
