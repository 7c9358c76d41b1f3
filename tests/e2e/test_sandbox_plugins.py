"""Each bundled plugin at work in a sandbox, with its files beside the config or the state."""

import contextlib
import os
import sqlite3
import ssl

import pytest
import test_sandbox
from harness import call, compile_plugin, make_certificate, wait_for
from nats_broker import Node
from shifted_clock import ShiftedClock
from test_console import cookie_for, get
from test_sandbox import SANDBOX
from webhook_server import WebhookServer

pytestmark = test_sandbox.pytestmark


def confined(**plugins):
    return "".join(f"[plugin {name}]\n{SANDBOX}{keys}\n" for name, keys in plugins.items())


def count_calls(path):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM model_calls").fetchone()[0]


def test_those_that_count_and_answer(host):
    sections = confined(
        costs="use = cost-logger\nfile = costs",
        jsonl="file = /dev/stdout",
        budget="limit = 1",
        alert="by = model\nfire = count > 1",
        prometheus="",
    )
    host.configure(sections).start().post([call(cost_usd=0.75)] * 2)
    wait_for(lambda: host.request("GET", "/v1/budget")[0] == 429)
    wait_for(lambda: b'model="test-model"' in host.request("GET", "/metrics")[1])
    wait_for(lambda: "AlertFired" in host.read("stdout"))
    wait_for(lambda: host.read("costs").count("test-model") == 2)


def test_ffi_loads_a_library_beside_the_config(host):
    source = host.folder / "own.c"
    source.write_text("#include <stdio.h>\nint show(const char *text) { return puts(text); }")
    compile_plugin(source, host.folder / "own.so")
    host.configure(confined(ffi="library = ./own.so\ncall = int show(str model)"))
    assert host.run([call()]).stdout == "test-model\n"


@pytest.mark.parametrize("name", ["webhook", "otlp"])
def test_https_needs_its_port(host, name):
    make_certificate(host.folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(host.folder / "cert.pem", host.folder / "key.pem")
    with WebhookServer(tls=tls) as server:
        keys = f"url = https://localhost:{server.server_port}/\nca_file = cert.pem\n"
        host.configure(confined(**{name: keys})).start().post([call()])
        wait_for(lambda: "add the port to allow_connect" in host.read("stderr"))
        assert server.requests == []
        host.configure(confined(**{name: f"{keys}allow_connect = {server.server_port}"}))
        host.command("reload")
        server.wait(1)


def test_nats_in_both_directions(make_host, tmp_path):
    with Node(tmp_path / "node") as node:
        keys = f"{SANDBOX}allow_connect = {node.start().port}\n"
        central = make_host("central")
        central.configure(node.section("nats-in") + keys + "[plugin jsonl]\nfile = out\n").start()
        make_host("edge").configure(node.section("nats-out") + keys).run([call(id="sent")])
        wait_for(lambda: '"sent"' in central.read("out"))


def test_the_ledger_through_a_crash_a_move_and_a_backup(host):
    path = host.folder / "state/ledger.db"
    host.configure(confined(ledger=f"file = {path}")).start().post([call()] * 3)
    host.kill()
    host.start().drain()
    assert count_calls(path) == 3
    path.rename(f"{path}.1")
    host.post([call()] * 2)
    host.drain()
    host.command("backup", "copy")
    (copy,) = host.folder.glob("copy/**/ledger.db")
    assert [count_calls(each) for each in (f"{path}.1", path, copy)] == [3, 2, 2]
    assert path.stat().st_mode & 0o777 == copy.stat().st_mode & 0o777 == 0o600
    assert host.plugin("ledger")["last_error"] is None


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_backs_up_another_users_ledger_without_the_daemons_variables(host):
    host.env["PROGRAM"] = "true"
    host.configure(confined(ledger="file = ledger.db", exec="command = ${PROGRAM}")).start()
    host.post([call()])
    host.drain()
    for file in host.folder.glob("ledger.db*"):
        os.chown(file, 12345, 12345)
    del host.env["PROGRAM"]
    host.command("backup", "copy")
    assert [count_calls(copy) for copy in host.folder.glob("copy/**/ledger.db")] == [1]


def test_a_ledger_that_is_moved_under_a_reader_loses_nothing(host):
    path = host.folder / "ledger.db"
    host.configure(confined(ledger="file = ledger.db")).start().post([call()])
    host.drain()
    with contextlib.closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM model_calls").fetchall()
        host.post([call()])
        host.drain()
        path.rename(f"{path}.1")
        host.post([call()])
        wait_for(lambda: "a reader still has it open" in host.read("stderr"))
    host.drain()
    assert [count_calls(each) for each in (f"{path}.1", path)] == [2, 1]


@pytest.mark.parametrize("isolation", ["process", "sandbox"])
def test_the_console_reads_a_ledger_that_comes_and_goes(host, isolation, long):
    if isolation == "sandbox" and not long:
        pytest.skip("needs --long")
    ledger = f"[plugin ledger]\nfile = ledger.db\nisolation = {isolation}\n"
    host.configure(ledger + confined(console="ledger = ledger.db")).start()

    def shows(model):
        if host.command("console", status=None).returncode != 0:
            return False
        with contextlib.suppress(IndexError, AttributeError, AssertionError):
            return model in get(host, "spend?by=model", Cookie=cookie_for(host)).text

    for model in ("first-model", "second-model"):
        host.post([call(model=model)])
        wait_for(lambda model=model: shows(model))
        host.command("restart", "ledger")


def test_the_digest(host, plugins):
    host.configure(confined(ledger="file = ledger.db")).run([])
    clock = ShiftedClock(host, plugins)
    keys = "file = ledger.db\nenv = SHIFTED_CLOCK\nallow_read = clock\n"
    sections = confined(ledger=keys, digest=keys + "grace = 0s")
    host.configure(sections + "[plugin jsonl]\non = SpendDigest\nfile = out\nenv = SHIFTED_CLOCK")
    host.start().post([call(cost_usd=7)])
    host.drain()
    clock.wait(2 * 86400)
    wait_for(lambda: "$7.00" in host.read("out"))
