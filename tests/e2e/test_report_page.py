"""`signalbus report --format html`, in a real browser. The console shares its parts."""

from decimal import Decimal

import pytest
from harness import call
from ledger_tools import DAY, LEDGER, NOON, run_end, tool
from test_report_formats import HOSTILE

HEIGHT = "[...it.querySelectorAll(':scope > i')].reduce((sum, i) => sum + i.offsetHeight, 0)"


@pytest.fixture
def show(host, browser):
    host.configure(LEDGER)

    def show(events, *options):
        host.run(events)
        page = host.folder / "page.html"
        page.write_text(host.command("report", "--format", "html", *options).stdout)
        browser.open(page.as_uri())
        return browser

    return show


def unpriced(**fields):
    return call(model="unheard-of", cost_usd=None, usage={"input_tokens": 10}, **fields)


def test_hostile_names_are_text_on_a_narrow_screen(show):
    page = show([call(ts=NOON, model=name, agent_name=name, agent_id=name) for name in HOSTILE])
    page.look(360)
    assert page.each("script, img, link, [href]", "it.outerHTML") == []
    assert page.cut_off() == []
    assert set(HOSTILE[:3]) <= set(page.texts("td.name"))


def test_columns_are_in_proportion(show):
    events = [call(ts=NOON + day * DAY, cost_usd=cost) for day, cost in [(0, 1), (1, 4), (5, 2)]]
    page = show(events, "--by", "service")
    titles = page.each("h2", "it.firstChild.textContent.trim()")
    assert titles == ["Spend over time", "Spend by model", "Spend by agent", "By service"]
    heights = page.each(".stack", HEIGHT)
    assert [round(height / heights[0]) for height in heights] == [1, 4, 0, 0, 0, 2]


def test_without_data(show):
    assert show([]).texts("h2") == ["Nothing to report"]


def test_a_day_of_unpriced_calls_is_marked_and_its_tip_opens_by_keyboard_and_touch(show):
    page = show([call(ts=NOON, cost_usd=1), unpriced(ts=NOON + 4 * DAY)])
    assert page.each(".stack", "!!it.querySelector('.void')") == [False] * 4 + [True]

    def open_tips():
        return [
            " ".join(t.split()) for t in page.each(".tip", "it.offsetWidth && it.innerText") if t
        ]

    page.send("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)
    page.press_tab()
    assert open_tips() == ["Tue Dec 1, 2026 $1.00 test-model $1.00"]
    page.tap(".stack", 4)
    page.wait("document.activeElement.querySelector('.void')")
    assert open_tips() == ["Sat Dec 5, 2026 unpriced unheard-of unpriced"]


def test_no_amount_that_is_partly_unknown_looks_exact(show):
    usage = {"input_tokens": 1_000_000, "output_tokens": 0}
    events = [call(agent_name="mixed", cost_usd=1), *[unpriced(agent_name="mixed")] * 80]
    events += [call(agent_name="near", model="claude-opus-4-10", cost_usd=None, usage=usage)]
    events += [run_end(agent_name="bare", agent_id="r", total_cost_usd=500)]
    page = show([{**event, "id": str(i)} for i, event in enumerate(events)], "--by", "agent")
    bare, near, mixed, total = page.texts("td.amount")
    guess = near.split()[0].removeprefix("≈")
    assert bare == "≥$0.00 + $500.00 stated by runs"
    assert near == f"≈{guess} {guess} guessed"
    assert mixed == "≥$1.00 + 80 unpriced calls"
    assert total.startswith("≈") and page.texts(".lead dd")[0].startswith("≈")


def test_rounded_amounts_add_up_and_every_digit_is_a_click_away(show):
    page = show(
        [call(labels={"team": team}, cost_usd=1.005) for team in "abc"], "--by", "labels.team"
    )
    *teams, total = (Decimal(text[1:]) for text in page.texts("td.amount"))
    assert sum(teams) == total == Decimal("3.02")
    page.click("footer label")
    assert page.texts("td.amount") == ["$1.005"] * 3 + ["$3.015"]


@pytest.mark.parametrize("width, media", [(390, "screen"), (700, "print"), (1000, "screen")])
def test_a_wide_table_cuts_no_name_or_number(show, width, media):
    arn = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.anthropic.claude-sonnet-4-v"
    usage = {"input_tokens": 100_000, "cache_read_tokens": 5_000}
    events = [call(model=f"{arn}{n}", usage=usage, duration_ms=1234, agent_id="r") for n in (1, 2)]
    page = show([*events, tool(agent_id="r")])
    page.look(width, media=media)
    assert page.cut_off() == []
    assert {f"{arn}1", f"{arn}2"} <= set(page.texts("td.name")) & set(page.texts(".legend li"))
    assert "105,000" in page.texts("td")


def test_a_bar_and_its_row_are_rounded_alike(show):
    page = show([call(model=f"m{i:02}", cost_usd=(10_060 - i) / 10_000) for i in range(14)])
    bars = page.texts(".pair section:first-child .cost")
    assert bars[:6] == page.texts("td.amount")[:6]
    assert sum(Decimal(bar[1:]) for bar in bars) == Decimal(page.texts(".lead .cost")[0][1:])


def test_a_change_has_no_more_digits_than_its_sides(show):
    events = [call(ts=NOON - DAY, cost_usd=0.0034), call(ts=NOON, cost_usd=100.004)]
    page = show(events, "--compare", "--since", "2026-12-01", "--until", "2026-12-01")
    assert page.texts(".verdict")[0].startswith("Spend is $100.00 higher")


def test_an_event_dated_1970_leaves_the_chart_readable(show):
    page = show([call(ts=5, cost_usd=9), *(call(ts=NOON + day * DAY) for day in range(10))])
    assert len(page.texts(".stack")) == 10
    assert "1 call, $9.00" in page.texts(".more")[0]


def test_an_event_dated_1970_is_not_where_the_ledger_begins(show):
    page = show([call(ts=5), *(call(ts=NOON - day * DAY) for day in range(2, 97))])
    assert page.each(".stack", "it.classList.contains('partial')")[:2] == [True, False]
    assert "By week" in page.texts("h2")


def test_a_partial_first_week_is_marked(show):
    events = [call(ts=NOON - day * DAY) for day in range(2, 97)]
    page = show(events, "--by", "week")
    assert page.each(".stack", "it.classList.contains('partial')") == [True] + [False] * 13
    assert page.texts("td.name")[:2] == ["2026-08-24 partial", "2026-08-31"]


def test_a_comparison_starts_with_what_explains_it(show):
    costs = [(0, "nightly", 50), (1, "nightly", 50), (1, "runaway", 45)]
    events = [call(ts=NOON + day * DAY, agent_name=name, cost_usd=usd) for day, name, usd in costs]
    page = show(events, "--compare", "--since", "2026-12-02", "--until", "2026-12-02")
    assert page.texts(".verdict")[0].endswith("The largest rise is in runaway, at +$45.00.")
    assert page.texts("td.amount")[:3] == ["+$45.00", "$0.00", "+$45.00"]


def test_a_run(show):
    events = [call(ts=NOON, agent_id="r1"), tool(ts=NOON + 1, agent_id="r1", success=False)]
    assert show(events, "--run", "r").texts("td.name") == ["test-model", "search failed"]
