"""The daemon's Unix socket and followed files."""

import json
import socket
import subprocess

from harness import BINARY, call, lines, wait_for

ARCHIVE = "[plugin jsonl]\nfile = out"


def numbered(*numbers):
    return [{"type": "T", "n": n} for n in numbers]


def append(path, events):
    with open(path, "ab") as file:
        file.write(lines(events))


def expect(host, *numbers):
    wait_for(lambda: host.read("out").count("\n") >= len(numbers))
    host.drain()
    assert [event["n"] for event in host.read_json("out")] == list(numbers)


def test_the_socket_takes_a_stream_and_gives_a_receipt(host, monkeypatch):
    host.configure(ARCHIVE).start()
    monkeypatch.chdir(host.folder)
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("state/signalbus.sock")
        client.sendall(lines(numbered(1)) + b'{"type":"T",')
        expect(host, 1)
        client.sendall(b'"n":2}\njunk')
        client.shutdown(socket.SHUT_WR)
        receipt = json.loads(client.recv(4096))
    assert (receipt["accepted"], receipt["errors"][0]["line"]) == (2, 3)


def test_emit(host):
    host.configure(ARCHIVE).start()
    append(host.folder / "in.jsonl", numbered(2))
    host.command("emit", stdin=numbered(1))
    host.command("emit", "in.jsonl", '{"type":"T","n":3}')
    host.command("emit", "tool_call_complete", "n=4", "tool_name=12", "success=false")
    assert '"refused":1' in host.command("emit", stdin="!reload", status=1).stdout
    assert "did you mean" in host.command("emit", "ToolCallCompleted", status=2).stderr
    expect(host, 1, 2, 3, 4)
    assert [host.read_json("out")[3][name] for name in ("tool_name", "success")] == ["12", False]


def test_tail(host):
    host.start()
    assert "did you mean" in host.command("tail", "cost > 1", status=2).stderr
    command = [BINARY, "tail", "-c", host.ini, "-n", "1", "--on=ModelCallComplete", "cost_usd > 1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:
        events = [call(), {"type": "Other", "cost_usd": 9}, call(cost_usd=2)]
        wait_for(lambda: host.post(events) and tail.poll() is not None)
        assert json.loads(tail.stdout.read())["cost_usd"] == 2


def test_commands_work_without_the_daemons_secrets(host):
    host.env["TOKEN"] = "secret"
    host.configure(ARCHIVE, "token = ${TOKEN}").start()
    del host.env["TOKEN"]
    assert "running" in host.command("status").stdout


def test_a_followed_file_survives_rotation_truncation_and_restart(host):
    log = host.folder / "app.log"
    append(log, numbered(1))
    host.configure(ARCHIVE, "follow = app.log").start()
    append(log, '{"type":"T",')
    expect(host, 1)
    append(log, '"n":2}\n')
    expect(host, 1, 2)

    log.rename(host.folder / "app.log.1")
    append(host.folder / "app.log.1", numbered(3))
    append(log, numbered(4, 5, 6))
    expect(host, *range(1, 7))

    log.write_bytes(lines(numbered(7)))
    expect(host, *range(1, 8))
    log.write_bytes(lines(numbered(8, 9)))
    expect(host, *range(1, 10))

    host.kill()
    append(log, numbered(10))
    log.rename(host.folder / "app.log.2")
    append(log, numbered(11))
    host.start()
    expect(host, *range(1, 12))

    host.stop()
    log.write_bytes(lines(numbered(12)))
    host.start()
    expect(host, *range(1, 13))


def test_patterns_find_new_files_and_reload(host):
    (host.folder / "logs").mkdir()
    host.configure(ARCHIVE).start()
    append(host.folder / "logs/a.jsonl", lines(numbered(1)) + b"junk\n")
    host.configure(ARCHIVE, "follow = logs/*.jsonl").command("reload")
    expect(host, 1)
    append(host.folder / "logs/b.jsonl", numbered(2, 2))
    expect(host, 1, 2, 2)
    assert "a.jsonl:2: event refused" in host.read("stderr")
