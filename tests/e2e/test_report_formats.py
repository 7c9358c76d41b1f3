"""Each format of `signalbus report`, with ordinary and with hostile names."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
import unicodedata

import pytest
from harness import call
from ledger_tools import DAY, LEDGER, NOON, grouped, run_end, tool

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

# Loads the report in a frame of a given width, and writes down what the browser made of it.
PROBE = """<iframe width={width} height=800 srcdoc="{page}" onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  document.body.textContent = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    foreign: all('script, img, link, a').length,
    headings: all('h2').map(heading => heading.firstChild.textContent.trim()),
    names: all('td.name').map(cell => cell.textContent),
    heights: all('.stack').map(stack => [...stack.querySelectorAll('i')].reduce(
      (sum, part) => sum + part.getBoundingClientRect().height, 0)),
  }})"></iframe>"""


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


def rendered(host, width, *options):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    page = host.command("report", "--format", "html", *options).stdout
    probe = host.folder / "probe.html"
    probe.write_text("<meta charset=utf-8>" + PROBE.format(width=width, page=html.escape(page)))
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += [f"--user-data-dir={host.folder / 'browser'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
    command = [chromium, *flags, "--dump-dom", probe.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=90).stdout
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))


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


def test_the_page_shows_hostile_names_as_text_on_a_narrow_screen(hostile):
    page = rendered(hostile, 360)
    assert page["foreign"] == 0 and page["overflow"] == 0
    assert set(HOSTILE[:3]) <= set(page["names"])


def test_the_pages_columns_are_in_proportion(host):
    host.run([call(ts=NOON + day * DAY, cost_usd=cost) for day, cost in [(0, 1), (1, 4), (5, 2)]])
    page = rendered(host, 1280, "--by", "service")
    assert page["headings"] == ["Spend over time", "Spend by model", "Spend by agent", "By service"]
    assert [round(height / page["heights"][0]) for height in page["heights"]] == [1, 4, 0, 0, 0, 2]


def test_the_page_without_data(host):
    host.run([])
    assert rendered(host, 1280)["headings"] == ["Nothing to report"]
