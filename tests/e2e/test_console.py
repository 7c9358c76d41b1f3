"""The console, in a real browser and over plain HTTP."""

import concurrent.futures
import contextlib
import csv
import http.client
import io
import os
import signal
import ssl
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
from harness import ROOT, Host, call, make_certificate, wait_for
from ledger_tools import DAY, LEDGER, NOON, run_end, tool
from shifted_clock import ShiftedClock
from test_report_formats import HOSTILE

CONSOLE = LEDGER + "[plugin console]\nledger = ledger.db\n"
VIEWS = ["", "now", "spend", "spend.csv", "run?id=r", "run.csv?id=r", "quality", "quality.csv"]


def get(host, target, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection = http.client.HTTPConnection("127.0.0.1", host.port, timeout=60)
    with contextlib.closing(connection):
        connection.request("GET", f"/console/{target}", headers=headers)
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        return reply


def new_link(host):
    return host.command("console").stdout.strip()


def login_target(host):
    return new_link(host).split("/console/")[1]


def confirmed(link):
    """Where the button on a link's page leads."""
    return link.replace("?key=", "?confirm=")


def cookie_for(host):
    return get(host, confirmed(login_target(host))).headers["Set-Cookie"].split(";")[0]


def sign_in(browser, host, target=None):
    browser.open(new_link(host))
    browser.click("button")
    browser.wait("location.pathname == '/console/now'")
    if target:
        visit(browser, host, target)


def visit(browser, host, target):
    browser.open(f"http://127.0.0.1:{host.port}/console/{target}")


def record(host, events):
    host.post(events)
    host.drain()


@pytest.fixture
def host(host):
    return host.configure(CONSOLE)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The config and the month of `scripts/demo --console`."""
    host = Host(tmp_path_factory.mktemp("demo"))
    host.ini.write_text((ROOT / "conf/demo/signalbus.ini").read_text())
    host.env["DEMO_PORT"] = str(host.port)
    events = subprocess.check_output([sys.executable, ROOT / "conf/demo/events.py"])
    with contextlib.closing(host.start()):
        record(host, events)
        yield host


def test_a_runaway_beside_a_dearer_nightly_job_is_two_clicks_from_its_spike(browser, demo):
    sign_in(browser, demo, "spend")
    heights = browser.each(".stack", "[...it.children].reduce((h, i) => h + i.offsetHeight, 0)")
    browser.follow(".stack", heights.index(max(heights)))
    assert "largest rise is in research-assistant" in browser.texts(".verdict")[0]
    browser.follow(".verdict .suspect a")
    assert browser.texts("h1") == ["A run of research-assistant"]
    assert browser.texts(".lead dd")[0].startswith("$4")
    assert "fetch_url 97 times" in browser.texts("main .note")[0]
    assert len(browser.texts(".tag.bad")) >= 97


def test_every_view_fits_a_phone_and_loads_nothing_else(browser, demo):
    sign_in(browser, demo, "spend?by=run")
    run = browser.each("tbody a", "it.getAttribute('href')")[0]
    for target in ["now", "spend", "spend?compare=1&by=labels.team,model", "quality", run]:
        visit(browser, demo, target)
        for width in (1280, 390):
            browser.look(width)
            assert browser.cut_off() == [], (target, width)
        assert browser.each("[title]", "it.title") == []
    assert browser.complaints() == []
    places = {urlsplit(url).netloc for url in browser.requested() if url != "data:,"}
    assert places == {f"127.0.0.1:{demo.port}"}


def test_rows_narrow_the_view_and_its_csv_is_the_reports(browser, demo):
    sign_in(browser, demo, "spend?since=all&by=labels.team")
    teams = browser.texts("section:has(tfoot) tbody a")
    browser.follow("section:has(tfoot) tbody tr", teams.index("platform"))
    assert browser.texts("section:has(tfoot) tbody a") == ["code-reviewer"]
    (address,) = browser.each("a[href^='spend.csv']", "it.getAttribute('href')")
    options = ["--format", "csv", "--by", "agent", "--where", 'labels.team == "platform"']
    reply = get(demo, address, Cookie=cookie_for(demo))
    assert reply.text == demo.command("report", *options).stdout
    browser.follow(".chips a")
    assert "nightly-indexer" in browser.texts("section:has(tfoot) tbody a")


def test_an_open_range_is_compared_with_as_much_before(browser, host):
    now = time.time()
    costs = {now - 60: 5, now - 36 * 3600: 2, now - 60 * 3600: 100}
    record(host.start(), [call(ts=ts, cost_usd=cost) for ts, cost in costs.items()])
    sign_in(browser, host, "spend?since=24h")
    browser.follow(".actions a")
    assert browser.texts(".verdict")[0].startswith("Spend is $3.00 higher than in the period")


def test_an_earlier_spike_does_not_hide_the_next(browser, host):
    events = [call(ts=NOON - day * DAY, agent_name="nightly", cost_usd=50) for day in range(9)]
    events += [call(ts=NOON - 3 * DAY, agent_name="earlier", cost_usd=900)]
    events += [call(ts=NOON, agent_name="runaway", cost_usd=45)]
    record(host.start(), events)
    sign_in(browser, host, "spend?since=2026-12-01&until=2026-12-01")
    verdict = "Spend is $45.00 higher than usual. The largest rise is in runaway, at +$45.00."
    assert browser.texts(".verdict") == [verdict]


@pytest.mark.parametrize("by", ["agent", "service"])
def test_a_day_names_the_run_behind_a_rise_among_many_dearer_ones(browser, host, by):
    events = [
        call(ts=NOON - day * DAY, agent_id=f"batch-{day}-{i}", agent_name="batch", cost_usd=50)
        for day in range(3)
        for i in range(12)
    ]
    events += [call(ts=NOON, agent_id="loop-1", agent_name="loop", service="web", cost_usd=45)]
    record(host.start(), events)
    sign_in(browser, host, f"spend?since=2026-12-01&until=2026-12-01&by={by}")
    assert browser.texts(".suspect") == ["loop-1"]
    assert browser.texts("tfoot .amount") == ["+$45.00", "$645.00"]


def test_a_budget_shows_whom_its_own_filter_and_zone_count(browser, host):
    # A zone whose day began 22 hours ago or so.
    offset = (22 - time.gmtime().tm_hour + 11) % 24 - 11
    rule = f'by = agent\nlimit = 1\nwhen = service == "lab"\ntimezone = UTC{offset:+}\n'
    midnight = (time.time() + offset * 3600) // DAY * DAY - offset * 3600
    events = [call(agent_name=f"dear-{i}", cost_usd=9) for i in range(20)]
    events += [call(ts=midnight, agent_name="small", service="lab", cost_usd=2)]
    record(host.configure(CONSOLE + "[plugin lab]\nuse = budget\n" + rule).start(), events)
    sign_in(browser, host)
    assert browser.texts(".bars .name") == ["lab · small used up"]


def test_today_is_set_beside_the_same_hours(browser, host):
    midnight = time.time() // DAY * DAY
    events = [call(ts=midnight - day * DAY - 0.001, cost_usd=50) for day in range(5)]
    record(host.start(), [*events, call(ts=midnight, cost_usd=1)])
    sign_in(browser, host, "spend?since=%20Today&until=today")
    assert browser.texts(".verdict")[0].startswith("Spend is $1.00 higher than usual")


def test_a_row_leads_to_the_amount_that_it_shows(browser, host):
    events = [call(ts=NOON + day * DAY, cost_usd=2**day) for day in range(9)]
    events += [call(ts=5, cost_usd=0.25, labels={'cost "center"': "x"})]
    twins = [{"cost_usd": 3}, {"cost_usd": 5, "service": "a"}]
    events += [call(ts=NOON - 40 * DAY, agent_id="twin", **twin) for twin in twins]
    host.configure(CONSOLE, host="timezone = America/New_York")
    record(host.start(), events)
    sign_in(browser, host)
    for query in [
        "since=2026-12-02&until=2026-12-08T06:00&by=week",
        "since=all&by=month",
        "since=all&by=labels.cost%20%22center%22",
        "since=2026-10&until=2026-10&by=run",
    ]:
        visit(browser, host, f"spend?{query}")
        amounts = browser.texts("section:has(tfoot) tbody .cost")
        addresses = browser.each("section:has(tfoot) tbody a", "it.getAttribute('href')")
        assert len(amounts) >= 2
        for amount, address in zip(amounts, addresses, strict=True):
            visit(browser, host, address)
            assert browser.texts(".lead .cost") == [amount], address


def test_a_comparisons_csv_is_the_reports(demo):
    reply = get(
        demo, "spend.csv?since=yesterday&until=yesterday&compare=1", Cookie=cookie_for(demo)
    )
    options = ["--since", "yesterday", "--until", "yesterday", "--compare", "--by", "agent"]
    assert reply.text == demo.command("report", "--format", "csv", *options).stdout


def test_what_is_not_known_is_not_shown_as_nothing(browser, host):
    events = [
        run_end(ts=NOON - DAY, agent_id="bare", total_cost_usd=500, labels={"team": "a"}),
        call(ts=NOON + 9 * DAY, agent_id="blind", cost_usd=None),
        call(ts=NOON + 10 * DAY, agent_id="blind", cost_usd=1),
    ]
    record(host.start(), events)
    sign_in(browser, host, "run?id=%20bare%20")
    assert browser.texts(".lead .cost") == ["$500.00"]
    visit(browser, host, "run?id=blind")
    assert browser.texts("[data-heading='So far']") == ["unpriced", "≥$1.00"]
    visit(browser, host, "spend?since=all")
    assert browser.each(".stack .stated", "it.offsetHeight > 100") == [True]
    visit(browser, host, "spend?since=2026-12-10&until=2026-12-10")
    assert "not known" in browser.texts(".verdict")[0]
    visit(browser, host, "quality?since=all&until=now&labels.Team=a")
    assert 'did you mean "team"' in browser.texts("main .note")[0]


def test_now_shows_the_plugins_until_the_ledger_can_be_read(browser, host):
    ledger = host.folder / "other.db"
    ledger.write_text("not a database, but long enough to be taken for one")
    host.configure(CONSOLE.replace("ledger = ledger.db", "ledger = other.db")).start()
    sign_in(browser, host)
    assert browser.texts("h2") == ["The ledger cannot be read", "Alerts", "Plugins"]
    ledger.unlink()
    browser.wait("document.querySelector('h1')?.textContent == 'No events yet'")
    assert "ledger running 0 0" in browser.texts("tbody tr")


def test_the_form_takes_a_filter_and_explains_a_mistake(browser, demo):
    sign_in(browser, demo, "spend")
    browser.click("summary")
    browser.each("[name=where]", "it.value = 'modle ~ \"gpt*\"'")
    browser.follow("button")
    assert "model" in browser.texts("[role=alert]")[0]
    browser.each("[name=where]", "it.value = 'model ~ \"gpt*\"'")
    browser.follow("button")
    assert browser.texts("section:has(tfoot) tbody a") == ["support-triage"]


@pytest.mark.parametrize(
    "target",
    [
        "spend?since=x",
        "spend?by=x",
        "spend?since=1d&until=2d",
        "spend?a=%zz",
        "spend?team=search",
        "spend.csv?sinse=7d",
        "spend?compare=0",
        "spend?agent=a&where=model)or(model",
        "run",
        "run.csv?id=z",
    ],
)
def test_a_mistake_in_an_address_is_a_400(demo, target):
    assert get(demo, target, Cookie=cookie_for(demo)).status == 400


def test_the_welcomes_command_works_and_now_follows_by_itself(browser, host):
    sections = """
        [plugin teams]
        use = budget
        by = labels.team
        limit = 10
        [plugin loops]
        use = alert
        on = ToolCallComplete
        by = agent_id
        fire = count >= 2
    """
    host.configure(CONSOLE + sections.replace("        ", "")).start()
    sign_in(browser, host)
    assert browser.texts("h1") == ["No events yet"]
    browser.evaluate("window.isSame = true")
    host.command("emit", stdin=browser.each("pre", "it.textContent")[0].split("'")[1])
    browser.wait("document.querySelector('h1').textContent == 'Now'")
    who = {"agent_id": "r1", "labels": {"team": "search"}}
    ended = [call(agent_id="r0", cost_usd=1), run_end(agent_id="r0")]
    record(host, [*ended, call(**who, agent_name="Coder", cost_usd=11), tool(**who), tool(**who)])
    browser.wait("document.querySelector('.alerts li') && document.querySelector('.bars .bad')")
    assert browser.texts(".figures dt + dd") == ["$72.04 an hour", "$12.01", "1", "1"]
    assert browser.texts("tbody tr")[0].startswith("r1 $11.00 Coder")
    assert browser.texts(".bars li")[0] == "teams · search used up $11.00 110% of $10.00 per day"
    assert browser.each(".alerts a", "it.getAttribute('href')") == ["run?id=r1"]
    assert "ledger running 0 0" in browser.texts("tbody tr")
    host.stop()
    browser.wait("window.isSame && !document.getElementById('stale').hidden")
    assert browser.complaints() == []


def test_teams_and_budgets_show_what_is_unsure(browser, host):
    guessed = call(model="claude-opus-4-10", cost_usd=None, usage={"input_tokens": 1000})
    events = [
        call(agent_id="r1", cost_usd=3),
        run_end(agent_id="r1", labels={"team": "on-the-run"}),
        run_end(agent_id="r2", total_cost_usd=500, labels={"team": "bare"}),
        guessed,
    ]
    record(host.configure(CONSOLE + "[plugin budget]\nlimit = 10\n").start(), events)
    sign_in(browser, host)
    assert browser.texts(".bars b")[0].startswith("≈$3.0")
    visit(browser, host, "spend?by=labels.team")
    bare, labelled, _ = browser.texts("section:has(tfoot) tbody tr")
    assert bare.startswith("bare ≥$0.00 + $500.00") and labelled.startswith("on-the-run $3.00")
    visit(browser, host, "spend?by=labels.Team")
    assert 'did you mean "team"' in browser.texts("main .note")[0]


def test_cost_quality_gives_lines_that_settle_it(browser, host):
    usage = {"input_tokens": 1_000_000, "output_tokens": 0}
    events = [call(model="my [own] ${X}", cost_usd=None, usage=usage), call(cost_usd=None)]
    record(host.start(), events)
    sign_in(browser, host, "quality")
    assert browser.texts(".figures dt + dd") == ["0.0%", "$0.00", "1 call", "1 call"]
    (lines,) = browser.each("pre", "it.textContent")
    host.configure(CONSOLE + lines.replace("DOLLARS", "2")).command("reload")
    cookie = cookie_for(host)
    wait_for(lambda: "<pre>" not in get(host, "quality", Cookie=cookie).text)
    visit(browser, host, "spend")
    assert browser.texts(".lead .cost, .lead .doubt") == ["≥$2.00", "+ 1 unpriced call"]


def test_a_run_shows_its_steps_and_sub_agents(browser, host):
    child = {"agent_id": "child", "parent_agent_id": "run-one", "agent_name": "Helper"}
    events = [
        call(ts=NOON, agent_id="run-one", cost_usd=1),
        tool(ts=NOON + 1, agent_id="run-one", success=False),
        tool(ts=NOON + 2, agent_id="run-one"),
        call(ts=NOON + 3, cost_usd=2, **child),
        run_end(ts=NOON + 4, **child),
        call(ts=NOON, agent_id="run-two"),
    ]
    record(host.start(), events)
    sign_in(browser, host, "run?id=run-")
    assert sorted(browser.texts("main a")) == ["run-one", "run-two"]
    browser.follow("main a", browser.texts("main a").index("run-one"))
    steps = ["test-model", "search failed", "search 2 in a row", "test-model in Helper"]
    steps += ["Sub-agent ended in Helper"]
    assert browser.texts("td.name") == steps
    assert browser.texts("[data-heading='So far']") == ["$1.00"] * 3 + ["$3.00"] * 2
    cookie = cookie_for(host)
    rows = csv.DictReader(io.StringIO(get(host, "run.csv?id=run-o", Cookie=cookie).text))
    assert len(list(rows)) == len(steps)
    assert get(host, "run?id=nobody", Cookie=cookie).status == 404


def test_hostile_names_stay_text_and_their_links_lead_to_them(browser, host):
    names = [*HOSTILE, "a\\\" or true or '", "%00&by=x#+"]
    events = []
    for name in names:
        who = {"agent_id": name, "service": name, "labels": {"team": name, name: "x"}}
        events += [call(model=name, agent_name=name, **who), tool(tool_name=name, **who)]
        events += [call(ts=time.time() - DAY, model=name, cost_usd=None, usage={"input_tokens": 1})]
    host.configure(CONSOLE + "[plugin budget]\nby = agent\nlimit = 1\n")
    record(host.start(), events)
    sign_in(browser, host)
    browser.look(390)
    links = {}
    for target in ["now", "quality", "spend?since=today&until=today", "spend?by=run"]:
        visit(browser, host, target)
        assert browser.each("main img, main script", "it.outerHTML") == []
        assert browser.cut_off() == []
        links[target] = browser.each("section:has(tfoot) tbody a", "it.getAttribute('href')")
    assert set(HOSTILE[:3]) <= set(browser.texts("td.name"))
    assert browser.complaints() == []
    cookie = cookie_for(host)
    for address in {address for found in links.values() for address in found}:
        reply = get(host, address, Cookie=cookie)
        assert reply.status == 200 and "Nothing here" not in reply.text, address
        assert "<img" not in reply.text and reply.text.count("<script") == 1


def test_the_link_signs_a_browser_in_once(browser, host):
    link = new_link(host.start())
    visit(browser, host, "")
    assert browser.texts("h1") == ["Sign in"]
    # From another site, as when the link is pasted into a chat.
    browser.open(f"data:text/html,<a href='{link}'>link</a>")
    browser.follow("a")
    browser.click("button")
    browser.wait("document.querySelector('h1')?.textContent == 'No events yet'")
    (cookie,) = browser.send("Network.getCookies")["cookies"]
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["path"]) == (True, "Strict", "/console")
    shared = link.split("login")[0] + "spend"
    browser.open(f"data:text/html,<a href='{shared}'>link</a>")
    browser.follow("a")
    browser.follow("main a")
    assert browser.texts("h1") == ["No events yet"]
    browser.reset()
    browser.open(link)
    assert browser.texts("h1") == ["Sign in"]


def test_nothing_opens_without_a_login_not_even_with_the_token(host):
    host.configure(CONSOLE, host="token = agents-secret").start()
    token = {"Authorization": "Bearer agents-secret"}
    cookie = cookie_for(host)
    for target in [*VIEWS, "other", "login", "link", "link?sender=owner&%FFsender=owner"]:
        assert get(host, target, **token).status == 401, target
    assert get(host, "now", Cookie=cookie[:-1]).status == 401
    assert get(host, "link", Cookie=cookie).status == 404
    reply = get(host, "now", Cookie=f"a=b; {cookie}", Host="bus.example.com")
    assert reply.status == 200 and reply.headers["Cache-Control"] == "no-store"
    assert reply.headers["Content-Security-Policy"].startswith("default-src 'none';")
    for path in ["/metrics", "/v1/budget", "/consoles"]:
        assert host.request("GET", path, headers={"Cookie": cookie})[0] == 401


def test_other_sites_cannot_load_it_even_with_the_cookie(host):
    cookie = cookie_for(host.start())
    assert get(host, "now").status == 401
    assert get(host, "now", Cookie=cookie, Host="rebound.example").status == 403
    assert get(host, "now", Cookie=cookie, Origin="http://127.0.0.1:1").status == 403
    marks = {"Cookie": cookie, "Sec_Fetch_Site": "same-site"}
    assert get(host, "now", **marks, Sec_Fetch_Mode="no-cors").status == 403
    assert get(host, "now", **marks, Sec_Fetch_Mode="navigate").status == 200
    assert host.request("POST", "/console/now", b"", {"Cookie": cookie})[0] == 404


def test_a_preview_neither_uses_a_link_up_nor_gets_a_session(host):
    target = login_target(host.start())
    assert host.request("HEAD", f"/console/{target}")[0] == 200
    preview = get(host, target)
    assert preview.status == 200 and "Set-Cookie" not in preview.headers
    assert "Set-Cookie" in get(host, confirmed(target)).headers
    assert get(host, target).status == get(host, confirmed(target)).status == 401


def test_links_and_sessions_expire(host, plugins):
    clock = ShiftedClock(host, plugins)
    cookie = cookie_for(host.start())
    unused = login_target(host)
    clock.wait(301)
    assert get(host, unused).status == get(host, confirmed(unused)).status == 401
    assert get(host, "now", Cookie=cookie).status == 200
    clock.wait(7 * DAY)
    assert get(host, "now", Cookie=cookie).status == 401


def test_with_tls_the_cookie_is_secure(host):
    trust = ssl.create_default_context(cadata=make_certificate(host.folder).decode())
    url = f"https://localhost:{host.port}"
    host.configure(CONSOLE + f"url = {url}/\n", host="tls_cert = cert.pem\ntls_key = key.pem")
    link = new_link(host.start())
    assert link.startswith(f"{url}/console/login?")
    connection = http.client.HTTPSConnection("localhost", host.port, context=trust)
    with contextlib.closing(connection):
        connection.request("GET", confirmed(link).removeprefix(url))
        assert connection.getresponse().headers["Set-Cookie"].endswith("; Secure")


def test_the_command_says_what_is_missing(host):
    host.configure(LEDGER).start()
    assert "no plugin" in host.command("console", status=1).stderr


def test_pages_that_hang_hold_up_nothing_else(host):
    sections = CONSOLE + "[plugin budget]\nlimit = 1\n"
    record(host.configure(sections).start(), [call()])
    cookie = cookie_for(host)
    pid = host.plugin("console")["pid"]
    with concurrent.futures.ThreadPoolExecutor(40) as pool:
        os.kill(pid, signal.SIGSTOP)
        try:
            pages = [pool.submit(get, host, "now", Cookie=cookie) for _ in range(40)]
            host.post([call(cost_usd=2)])
            host.drain("ledger", "budget")
            assert host.request("GET", "/v1/budget")[0] == 429
            host.configure(sections + "[plugin prometheus]\n").command("reload")
            assert not any(page.done() for page in pages)
        finally:
            os.kill(pid, signal.SIGCONT)
        assert "used up" in pages[0].result().text


def test_a_reload_may_remove_the_console_while_pages_are_asked_for(host):
    record(host.start(), [call()])
    cookie = cookie_for(host)

    def ask_until_gone():
        wait_for(lambda: get(host, "now", Cookie=cookie).status == 404, 60)

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(ask_until_gone) for _ in range(3)]
        host.configure(LEDGER).command("reload")
        for asker in askers:
            asker.result()
    assert host.stop() == 0


def test_a_file_that_is_no_ledger_is_an_error_and_stays_as_it_is(host):
    (host.folder / "ledger.db").write_text("not a database, but long enough to be taken for one")
    host.configure("[plugin console]\nledger = ledger.db\n").start()
    reply = get(host, "spend", Cookie=cookie_for(host))
    assert reply.status == 500 and "The ledger cannot be read" in reply.text
    assert host.read("ledger.db").startswith("not a database")
