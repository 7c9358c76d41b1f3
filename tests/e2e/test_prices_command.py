"""`signalbus prices`, and its update from a file or a server of the test's own."""

import gzip
import json
import os
import signal
import sqlite3
import ssl
import subprocess
import threading
import time
from contextlib import closing
from datetime import date, timedelta
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness import BINARY, ROOT, wait_for
from test_pricing import JSONL, costs, model_call

BUNDLED = (ROOT / "conf/prices/prices.json").read_text()
BUNDLED_DATE = date.fromisoformat(json.loads(BUNDLED)["date"])
MILLION_IN = model_call("gpt-4o", {"input_tokens": 10**6})


def published(rate=4):
    """A v3 file as it is published, with one new rate, one new model and one model less."""
    table = json.loads(BUNDLED)
    del table["source"], table["date"]
    models = provider_of(table, "openai")["models"]
    models[:] = [model for model in models if model["id"] != "gpt-4"]
    gpt_4o = next(model for model in models if model["id"] == "gpt-4o")
    gpt_4o["prices"]["input_mtok"] = rate
    gpt_4o["description"] = "Some prose."
    models.insert(0, {"id": "gpt-99", "match": {"equals": "gpt-99"}, "prices": {"input_mtok": 9}})
    return table


def provider_of(table, name):
    return next(provider for provider in table["providers"] if provider["id"] == name)


@pytest.fixture
def server():
    """Answers each path with its (status, headers, body) in `replies`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = self.server.replies[self.path]
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.replies = {}
        running.url = f"http://127.0.0.1:{running.server_port}"
        thread = threading.Thread(target=running.serve_forever, args=(0.01,))
        thread.start()
        yield running
        running.shutdown()
        thread.join()


def update(host, source, *options, status=0):
    host.env["no_proxy"] = "127.0.0.1"
    return host.command("prices", "update", "--from", source, *options, status=status)


def install(host, table, *options, status=0):
    (host.folder / "new.json").write_text(json.dumps(table))
    return update(host, "new.json", *options, status=status)


def rate_in_use(host):
    return costs(host, [MILLION_IN])[0][0]


def test_the_tables_source_and_date(host):
    shown = host.command("prices").stdout
    assert f"Source:  {json.loads(BUNDLED)['source']}\nDate:    {BUNDLED_DATE} (" in shown
    assert "(bundled with signalbus)" in shown


def test_a_models_entry_rates_and_sections(host):
    host.configure(
        "[price gpt-4o]\ninput = 2\naudio_hours = 1.5\n[price openai:*]\ndiscount = 7.5%"
    )
    shown = host.command("prices", "GPT-4o-2024-08-06").stdout
    assert "is priced as config:gpt-4o." in shown
    assert "[price gpt-4o]\n  input $2.00, audio_hours $1.50\n" in shown
    assert "[price openai:*]\n  discount 7.5%\n" in shown
    assert "entry openai:gpt-4o\n  standard: input $2.50, output $10.00, cache_read $1.25" in shown
    assert "  processing=batch from " in shown


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["gpt-4o", "--provider", "azure"], 0, "priced as azure:gpt-4o."),
        (["azure:gpt-4o"], 0, "priced as azure:gpt-4o."),
        (["claude-opus-4-10"], 0, "guessed: the name only resembles"),
        (["openai/gpt-4o"], 0, "guessed, unless the events name a provider"),
        (["gtp-4o"], 1, 'nearest entry is "gpt-4o"'),
        (["whisper-large-v3"], 1, "listed for: groq"),
        (["gpt-4o", "--provider", "gw"], 1, "set provider.gw in [prices]"),
        (["mine\x1b[2J"], 1, "[price mine?[2j]"),
        (["--units"], 0, " 3600 audio_seconds\n"),
        (["gpt-4o", "--force"], 2, "are for `signalbus prices update`"),
    ],
)
def test_each_question_gets_a_useful_answer(host, arguments, status, words):
    done = host.command("prices", *arguments, status=status)
    assert words in done.stdout + done.stderr


def test_an_update_shows_its_changes_and_reaches_a_running_daemon(host, server):
    def send():
        host.post([MILLION_IN])
        host.drain()
        return host.read_json("events.jsonl")[-1]["cost_usd"]

    body = gzip.compress(json.dumps(published(), indent=1).encode())
    server.replies["/moved?key=secret"] = (302, {"Location": "/data.json"}, b"")
    server.replies["/data.json"] = (200, {"Content-Encoding": "gzip"}, body)
    host.configure("[plugin jsonl]\nfile = events.jsonl").start()
    assert send() == 2.5
    shown = update(host, server.url.replace("//", "//me:secret@") + "/moved?key=secret").stdout
    assert "changed openai:gpt-4o\n  - standard: input $2.50," in shown
    assert "  + standard: input $4.00," in shown
    assert "added openai:gpt-99\nremoved openai:gpt-4\n" in shown
    assert "1 changed, 1 added, 1 removed" in shown
    assert send() == 4
    assert f"Source:  {server.url}/moved\n" in host.command("prices").stdout
    assert "secret" not in host.read("state/prices.json")
    assert "Some prose" not in host.read("state/prices.json")
    assert "0 changed, 0 added, 0 removed" in update(host, server.url + "/data.json").stdout


def test_a_daemon_that_cannot_reload_is_reported(host):
    host.configure(JSONL + "\n[price mine]\nalias = openai:gpt-4").start()
    host.configure(JSONL)
    refusal = install(host, published(), status=1).stderr
    assert 'no price for "openai:gpt-4"' in refusal and "keeps its old prices" in refusal


def test_an_update_applies_no_edit_of_the_config(host):
    plugins = "[plugin jsonl]\nfile = events.jsonl\n[plugin ledger]\nfile = ledger.db\n"
    host.configure(plugins + "[price gpt-4o]\ndiscount = 50%").start()
    host.post([model_call("gpt-99", {"input_tokens": 10**6}, provider="openai")])
    host.drain()
    host.configure("[price gpt-4o]\ndiscount = 5%")
    assert "uses them now" in install(host, published()).stdout
    host.post([MILLION_IN])
    host.drain()
    assert host.read_json("events.jsonl")[-1]["cost_usd"] == 2
    with closing(sqlite3.connect(host.folder / "ledger.db")) as ledger:
        query = "SELECT cost_usd FROM model_calls WHERE model = 'gpt-99'"
        wait_for(lambda: ledger.execute(query).fetchall() == [(9,)])


def test_an_update_during_a_reload_is_not_undone_by_it(host, plugins):
    archive = "[plugin jsonl]\nfile = events.jsonl\n"
    slow = f"[plugin slow]\nuse = {plugins['probe']}\ninit_delay = 1500ms\n"
    host.configure(archive).start().configure(archive + slow + "[price gpt-4o]\ndiscount = 50%")
    host.process.send_signal(signal.SIGHUP)
    wait_for((host.folder / "state/plugins/slow").exists)
    assert "uses them now" in install(host, published()).stdout
    host.post([MILLION_IN])
    host.drain()
    assert host.read_json("events.jsonl")[-1]["cost_usd"] == 2


def test_a_ledger_that_is_named_outright_gets_the_default_prices(host):
    late = {"provider": "openai", "ts": f"{date.today() + timedelta(days=40)}T12:00:00Z"}
    host.configure("[plugin ledger]\nfile = ledger.db")
    host.run([model_call("gpt-99", {"input_tokens": 10**6}, **late)])
    install(host, published())

    def report(config):
        command = [BINARY, "report", "--file", host.folder / "ledger.db"]
        env = host.env | {"SIGNALBUS_CONFIG": str(config)}
        return subprocess.check_output(command, env=env, text=True, stderr=subprocess.STDOUT)

    shown = report(host.ini)
    assert "$9.00" in shown and "days before the latest call" in shown
    assert "gpt-99" in report(host.folder / "missing.ini")


def test_an_update_over_tls_needs_a_trusted_certificate(host, server):
    key, certificate = host.folder / "key.pem", host.folder / "certificate.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = server.get_request
    server.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    server.replies["/"] = (200, {}, WHOLE)
    server.replies["/out"] = (302, {"Location": server.url}, b"")
    url = server.url.replace("http", "https")
    assert "certificate" in update(host, url, status=1).stderr
    host.env["SSL_CERT_FILE"] = str(certificate)
    assert '"http"' in update(host, url + "/out", status=1).stderr
    update(host, url)
    assert rate_in_use(host) == "7"


def test_a_v2_file_gets_the_bundled_units(host):
    install(host, published()["providers"])
    audio = {"input_tokens": 1000, "units": {"input_audio_tokens": 1000}}
    assert costs(host, [MILLION_IN, model_call("gpt-audio", audio)]) == [
        ("4", "computed"),
        ("0.032", "computed"),
    ]


def test_run_check_and_report_use_the_installed_table(host):
    ledger = "[plugin ledger]\nfile = ledger.db\n"
    host.configure(ledger).run([model_call("gpt-99", {"input_tokens": 10**6}, provider="openai")])
    host.configure(ledger + "[price mine]\nalias = openai:gpt-99").command("check", status=2)
    install(host, published())
    host.command("check")
    assert "$9.00" in host.command("report", "--reprice").stdout
    assert rate_in_use(host) == "4"


def gutted(change):
    table = published(rate=7)
    for provider in table["providers"]:
        change(provider)
    return json.dumps(table).encode()


def set_prices(prices):
    return lambda provider: [model.update(prices=prices) for model in provider["models"]]


WHOLE = json.dumps(published(rate=7)).encode()
LONG_AGO = formatdate(10**9, usegmt=True)
BAD_REPLIES = {
    "an error": (503, {}, WHOLE, "503"),
    "a dropped connection": (200, {"Content-Length": len(WHOLE) + 9}, WHOLE, "cannot download"),
    "half a file": (200, {}, WHOLE[: len(WHOLE) // 2], "cut short"),
    "nothing": (200, {}, b"", "cut short"),
    "a web page": (200, {}, b"<html>Sign in</html>", "is not JSON"),
    "other JSON": (200, {}, b'{"message": "rate limited"}', "expected a list of providers"),
    "too much": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * (17 << 20)), "16 MiB"),
    "a loop": (302, {"Location": "/"}, b"", "redirects"),
    "an old copy": (200, {"Last-Modified": LONG_AGO}, WHOLE, "is from 2001-09-09"),
    "few models": (200, {}, gutted(lambda p: p.update(models=p["models"][:3])), "incomplete"),
    "no rates": (200, {}, gutted(set_prices({})), "incomplete"),
    "zero rates": (200, {}, gutted(set_prices({"input_mtok": 0})), "incomplete"),
    "no output rates": (200, {}, gutted(set_prices({"input_mtok": 1})), "incomplete"),
    "an emptied provider": (
        200,
        {},
        gutted(lambda p: p["id"] == "anthropic" and p["models"].clear()),
        "priced models of anthropic",
    ),
}


@pytest.mark.parametrize("fault", BAD_REPLIES)
def test_a_bad_download_changes_nothing(host, server, fault):
    *server.replies["/"], words = BAD_REPLIES[fault]
    (host.folder / "state").mkdir()
    (host.folder / "state/prices.json").write_text(BUNDLED)
    assert words in update(host, server.url, status=1).stderr
    assert set(os.listdir(host.folder / "state")) - {"prices.json.dropped"} == {"prices.json"}
    assert host.read("state/prices.json") == BUNDLED


def test_a_provider_that_stays_away_for_a_week_is_retired(host):
    def without(*names):
        table = published()
        return table | {"providers": [p for p in table["providers"] if p["id"] not in names]}

    def first_refused(days_ago):
        then = time.time() - days_ago * 86400 - 60
        os.utime(host.folder / "state/prices.json.dropped", (then, then))

    assert "in 7 days" in install(host, without("groq"), status=1).stderr
    first_refused(9)
    assert "in 7 days" in install(host, without("openrouter"), status=1).stderr
    first_refused(6)
    assert "in 1 day)" in install(host, without("openrouter"), status=1).stderr
    first_refused(7)
    install(host, [provider_of(published(), "openai")], status=1)
    assert rate_in_use(host) == "2.5"
    install(host, without("openrouter"))
    assert rate_in_use(host) == "4"
    assert not (host.folder / "state/prices.json.dropped").exists()


def test_force_accepts_a_much_smaller_table(host):
    table = [provider_of(published(), "openai")]
    assert "--force" in install(host, table, status=1).stderr
    install(host, table, "--force")
    assert rate_in_use(host) == "4"


def test_a_table_that_breaks_the_config_is_refused(host):
    host.configure("[price mine]\nalias = openai:gpt-4")
    assert 'alias: no price for "openai:gpt-4"' in install(host, published(), status=1).stderr
    host.command("check")


def test_newer_bundled_prices_win_over_installed_ones(host):
    install(host, {**published(), "date": str(BUNDLED_DATE)})
    assert rate_in_use(host) == "4"
    path = host.folder / "state/prices.json"
    earlier = BUNDLED_DATE - timedelta(days=1)
    path.write_text(path.read_text().replace(str(BUNDLED_DATE), str(earlier), 1))
    assert rate_in_use(host) == "2.5"


def test_a_damaged_installed_table_gives_way_and_can_be_replaced(host):
    install(host, published())
    os.truncate(host.folder / "state/prices.json", 100_000)
    assert "using the bundled prices" in host.command("check").stderr
    assert rate_in_use(host) == "2.5"
    install(host, published())
    assert rate_in_use(host) == "4"


def test_a_configured_file_wins_and_is_not_updated(host):
    install(host, published())
    (host.folder / "own.json").write_text(json.dumps(published(rate=6)))
    os.utime(host.folder / "own.json", (10**9, 10**9))
    assert costs(host, [MILLION_IN], "[prices]\nfile = own.json") == [("6", "computed")]
    assert "Date:    2001-09-09" in host.command("prices").stdout
    assert "nothing to update" in install(host, published(rate=8), status=1).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_installs_for_the_folders_owner(host):
    (host.folder / "state").mkdir()
    os.chown(host.folder / "state", 1234, 2345)
    install(host, published())
    info = (host.folder / "state/prices.json").stat()
    assert (info.st_uid, info.st_gid, info.st_mode & 0o777) == (1234, 2345, 0o644)


def test_the_host_links_no_http_client():
    assert "libcurl" not in subprocess.check_output(["ldd", BINARY], text=True)
