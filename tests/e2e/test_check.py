"""`check` sees what the daemon will see, and the daemon makes the folders that it needs."""

import contextlib
import os

import pytest
from harness import call
from packaged import CONFIG, IS_ROOT, NOBODY, PackagedHost

needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can become another user")


@pytest.fixture
def packaged(tmp_path):
    with contextlib.closing(PackagedHost(tmp_path)) as made:
        yield made


def save(host, name, text, mode):
    path = (host.folder / CONFIG).with_name(name)
    path.write_text(text)
    path.chmod(mode)
    return path


def test_the_packaged_config_is_checked_with_the_services_variables(packaged):
    packaged.write_config("hook.ini", "[plugin webhook]\non = BudgetExceeded\nurl = ${HOOK_URL}")
    assert "HOOK_URL is not set" in packaged.command("check", status=2).stderr
    save(packaged, "env", "# Slack\nHOOK_URL=https://example.com/a\n", 0o600)
    assert packaged.command("check").stderr == ""


@needs_root
def test_root_checks_with_the_rights_of_the_daemons_user(packaged):
    key = save(packaged, "key", "abc", 0o600)
    packaged.write_config("p.ini", "[plugin exec]\ncommand = true\nenv.KEY = ${file:../key}")
    stderr = packaged.command("check", status=2).stderr
    assert "key: Permission denied" in stderr and "checked as the user nobody" in stderr
    packaged.command("check", "--user", "root")
    os.chown(key, NOBODY, NOBODY)
    packaged.command("check")
    assert "cannot write" in packaged.command("check", "--user", "54321", status=2).stderr
    assert "no user nemo" in packaged.command("check", "--user", "nemo", status=2).stderr


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("; one\r\n\r\n  A = x y \r\n", "x y"),
        ("A=old\nA=x # 'y'", "x # 'y'"),
        ('A=\'x\\"\' "\\$\\y\\""', 'x\\"$\\y"'),
        ("A=x\\\ny\\;$B", "xy;$B"),
    ],
)
def test_variables_are_read_as_systemd_reads_them(host, lines, value):
    (host.folder / "env").write_bytes(lines.encode())
    host.ini.write_text("[host]\nhttp = <${A}>")
    stderr = host.command("check", "--env-file", "env", status=2).stderr
    assert f'found "<{value}>"' in stderr


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("export A=s3cret", "env:2: systemd ignores this line; remove the word export"),
        ("s3cret", "env:2: systemd ignores this line; expected NAME=value"),
        ("B='s3cret' # old", "env:2: systemd takes the # and what follows as part of the value"),
        ('A="s3cret', "env:2: a quote is not closed"),
    ],
)
def test_a_line_that_systemd_would_miss_is_named(host, line, advice):
    (host.folder / "env").write_text(f"B=1\n{line}\n")
    host.configure("", host="token = ${A}")
    stderr = host.command("check", "--env-file", "env", status=2).stderr
    assert advice in stderr and "s3cret" not in stderr


def test_the_daemon_makes_its_folders_and_check_makes_none(host):
    plugins = "[plugin jsonl]\nfile = logs/a/b\n[plugin ledger]\nfile = state/books/ledger.db"
    host.configure(plugins, host="socket = run/signalbus/socket").command("check")
    assert os.listdir(host.folder) == ["signalbus.ini"]
    host.start().post([call()])
    host.drain()
    assert len(host.read_json("logs/a/b")) == 1
    assert "test-model" in host.command("report").stdout
    assert (host.folder / "logs").stat().st_mode & 0o777 == 0o700


def test_other_commands_read_the_packaged_config_with_the_services_variables(packaged):
    packaged.write_config("more.ini", "[plugin more]\nuse = ledger\nfile = ${BOOKS}/more.db")
    save(packaged, "env", "BOOKS=/old\nexport X=1\nBOOKS=/var/lib/signalbus\n", 0o600)
    stderr = packaged.command("report", "--plugin", "more", status=None).stderr
    assert "/var/lib/signalbus/more.db" in stderr and "export" not in stderr
    packaged.env["BOOKS"] = "/mine"
    assert "/mine/more.db" in packaged.command("report", "--plugin", "more", status=None).stderr

    path = packaged.folder / CONFIG
    path.write_text(path.read_text().replace("[host]", "[host]\ntimezone = ${ZONE}"))
    assert "ZONE is not set" in packaged.command("prices", "gpt-4o", status=2).stderr
    save(packaged, "env", "ZONE=Europe/Berlin\n", 0o600)
    packaged.command("prices", "gpt-4o")


@needs_root
@pytest.mark.parametrize(
    ("lines", "status", "message"),
    [
        ("socket = socket", 2, "socket: cannot write in /etc/signalbus"),
        ("socket = run/socket", 0, "socket: this user cannot make /etc/signalbus/run"),
        ("follow = closed/*.jsonl", 0, "follow: cannot read /etc/signalbus/closed"),
        ("follow = *.sh", 0, "follow: cannot read /etc/signalbus/closed.sh"),
        ("[plugin exec]\ncommand = true\nfolder = closed", 2, "folder: cannot enter"),
        ("[plugin exec]\ncommand = sh closed.sh", 0, "closed.sh: Permission denied"),
    ],
)
def test_a_path_that_is_closed_to_the_daemon_is_named(packaged, lines, status, message):
    packaged.configure("")
    save(packaged, "closed.sh", "", 0o600).with_name("closed").mkdir(0o700)
    save(packaged, "signalbus.ini", f"[host]\n{lines}", 0o644)
    assert message in packaged.command("check", status=status).stderr
