"""The daemon's log: times, levels, JSON, journald, and what plugins print."""

import os
import re
import subprocess
from datetime import UTC, datetime

from harness import call, parse_lines, wait_for

TEXT_LINE = re.compile(r"(\d{4}-\S+Z) (error|warning|notice|info) signalbus: (.*)")
PRINTER = "[plugin printer]\nuse = exec\ncommand = sh printer.sh\n"


def configure_printer(host, script, more="", keys=""):
    (host.folder / "printer.sh").write_text(script + "\nexec cat >/dev/null\n")
    return host.configure(PRINTER + more, host=keys)


def test_each_line_has_a_time_and_a_level(host):
    before = datetime.now(UTC).replace(microsecond=0)
    configure_printer(host, "echo data; echo trouble >&2").start().post([call()])
    wait_for(lambda: "trouble" in host.read("stderr"))
    host.configure("[plugin no-such]").command("reload", status=2)
    host.stop()
    log = [TEXT_LINE.fullmatch(line).groups() for line in host.read("stderr").splitlines()]
    levels = {message.split(";")[0].split(",")[0]: level for _, level, message in log}
    assert levels["ready"] == "info" and levels["reload refused"] == "error"
    assert levels["plugin printer: trouble"] == "notice"
    assert all(before <= datetime.fromisoformat(time) <= datetime.now(UTC) for time, _, _ in log)
    assert host.read("stdout") == "data\n"


def test_a_json_log_has_no_other_lines(host):
    script = r"""echo out; printf '"},{"level":"error\033[2J\377\000end\r\n' >&2
        head -c 200000 /dev/zero | tr '\0' x; echo; printf unfinished"""
    costs = "[plugin costs]\nuse = cost-logger\nformat = json"
    configure_printer(host, script, costs, keys="log_format = json").start().post([call()])
    host.drain()
    host.stop()
    log = parse_lines((host.folder / "stderr").read_bytes().decode())
    assert all({"time", "level", "message"} <= line.keys() for line in log)
    printed = [
        line["message"].removeprefix("plugin printer: ")
        for line in log
        if line.get("plugin") == "printer" and line["level"] == "notice"
    ]
    assert printed[:2] == ["out", '"},{"level":"error\x1b[2J\ufffd\ufffdend']
    assert "".join(printed[2:]) == "x" * 200000 + "unfinished"
    assert [event["model"] for event in host.read_json("stdout")] == ["test-model"]


def test_a_bad_config_is_reported_in_json(host):
    host.configure("", host="log_format = json\njournal_cap = lots")
    [line] = parse_lines(host.command("serve", status=2).stderr)
    assert line["level"] == "error" and "journal_cap" in line["message"]
    assert host.command("check", status=2).stderr.startswith("signalbus: ")


def test_events_written_to_stderr_stay_as_they_are(host):
    host.configure("[plugin jsonl]\nfile = /dev/stderr").start().post([call()])
    host.drain()
    assert re.search(r'^\{.*"test-model"', host.read("stderr"), re.MULTILINE)


def test_journald_gets_a_priority_and_no_time(host):
    host.configure("[plugin no-such]")
    with open(host.folder / "journal", "w") as journal:
        info = os.fstat(journal.fileno())
        host.env["JOURNAL_STREAM"] = f"{info.st_dev}:{info.st_ino}"
        subprocess.run(host.command_line("serve"), stderr=journal, env=host.env, check=False)
    assert host.read("journal").startswith("<3>signalbus: ")
    # The variable is inherited by programs whose stderr goes elsewhere.
    assert TEXT_LINE.match(host.command("serve", status=2).stderr)


def test_a_config_with_a_broken_line_is_reported_as_json(host):
    host.configure("[plugin jsonl", host="log_format = json")
    [line] = parse_lines(host.command("serve", status=2).stderr)
    assert "expected [section]" in line["message"]
