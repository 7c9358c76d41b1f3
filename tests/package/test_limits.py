"""The worst input at and past each stated limit, with memory and CPU time capped.

Sanitizers cannot run under such caps, so these use the optimised build in build/.
"""

import gzip
import resource
import subprocess

import harness
import pytest
from harness import ROOT, call

MIB = 1 << 20


@pytest.fixture(autouse=True)
def optimised(monkeypatch):
    monkeypatch.setattr(harness, "BINARY", ROOT / "build/signalbus")


def capped(megabytes):
    def apply():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MIB, megabytes * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    return apply


def run_capped(host, command, producer="true"):
    shell = f"({producer}) | {harness.BINARY} {command} -c {host.ini}"
    return subprocess.run(shell, shell=True, capture_output=True, text=True, preexec_fn=capped(320))


def repeated(text, count):
    return f"yes '{text}' | tr -d '\\n' | head -c {count * len(text)}"


def event_with(start, text, count, end):
    return f"""printf '{{"type":"T",{start}'; {repeated(text, count)}; echo '{end}}}'"""


@pytest.mark.parametrize(
    ("producer", "refusal"),
    [
        (event_with('"x":"', "aaaaaaaa", 64 * MIB, '"'), "limit of 8 MiB"),
        (event_with('"x":', "[[[[[[[[", 8 * MIB, ""), "limit of 8 MiB"),
        (event_with('"x":', "[", 4 * MIB, ""), "cut short"),
        (event_with('"x":[', "0,", 4 * MIB - 20, "0]"), None),
        (event_with('"labels":{', '"":0,', 8 * MIB // 5 - 20, '"":0}'), None),
        (event_with("", '"k":0,', 8 * MIB // 6 - 20, '"k":0'), None),
        (event_with('"x":"', "\\n", 4 * MIB - 20, '"'), None),
        (event_with('"ts":0.', "1", 8 * MIB - 40, ""), None),
        (f"head -c {256 * MIB} /dev/zero; echo", "limit of 8 MiB"),
    ],
    ids=["size", "brackets", "unclosed", "values", "labels", "keys", "escapes", "digits", "zeros"],
)
def test_events(host, producer, refusal):
    host.configure("[plugin jsonl]\nfile = /dev/null\nwhen = not extra.x.y\n[plugin cost-logger]")
    done = run_capped(host, "run", producer + """; echo '{"type":"ModelCallComplete"}'""")
    assert "calls=1 " in done.stdout and done.returncode == bool(refusal), done.stderr
    assert done.stderr.count("\n") == bool(refusal) and (refusal or "") in done.stderr


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (lambda: "[host]\nx = " + "x" * 100 * MIB, "limit of 8 KiB"),
        (lambda: "[host]\n" + "".join(f"k{n} = 1\n" for n in range(200_000)), "limit of 1000 keys"),
        (lambda: "[plugin jsonl]\nwhen = " + "!" * 8000, "limit of 64"),
    ],
    ids=["line", "keys", "filter"],
)
def test_configs(host, content, refusal):
    host.ini.write_text(content())
    done = run_capped(host, "check")
    assert done.returncode == 2 and refusal in done.stderr


def test_bodies(host):
    host.configure("[plugin cost-logger]").start(preexec_fn=capped(1024))
    tiny = b'{"type":"T"}'
    assert host.post(tiny * (64 * MIB // len(tiny)))["accepted"] == 64 * MIB // len(tiny)
    assert host.post(b"x\n" * 32 * MIB, 400)["refused"] == 32 * MIB
    host.post(gzip.compress(bytes(8 * MIB)) * 500, 413, {"Content-Encoding": "gzip"})
    dense = b'{"resourceSpans":[' + b"0," * 30 * MIB + b"0]}"
    assert host.request("POST", "/v1/traces", dense, {"Content-Type": "application/json"})[0] == 400
    assert host.post([call()])["accepted"] == 1
