"""A build on a machine that has none of the optional libraries."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import harness
import pytest
from harness import ROOT, call

LEFT_OUT = {
    "libcurl": ["plugins/otlp.so", "plugins/webhook.so", "signalbus-fetch", "signalbus-guard"],
    "libdw": ["signalbus-symbols"],
    "libffi": ["plugins/ffi.so"],
    "libnats": ["plugins/nats-in.so", "plugins/nats-out.so"],
    "sqlite3": ["plugins/console.so", "plugins/digest.so", "plugins/ledger.so", "signalbus-report"],
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """It is only configured, and gets its programs from build/."""
    folder, known = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("pkgconfig")
    search = ["pkg-config", "--variable", "pc_path", "pkg-config"]
    for place in subprocess.check_output(search, text=True).strip().split(":"):
        for file in Path(place).glob("*.pc"):
            if file.stem not in LEFT_OUT:
                shutil.copy(file, known)
    env = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": known}
    with open(folder / "notices", "w") as notices:
        subprocess.run(["cmake", "-S", ROOT, "-B", folder], env=env, stderr=notices, check=True)
    for name in ("signalbus", "plugins/cost-logger.so"):
        shutil.copy(ROOT / "build" / name, folder / name)
    return folder


@pytest.fixture(autouse=True)
def use_it(build, monkeypatch):
    monkeypatch.setattr(harness, "BINARY", build / "signalbus")


def test_the_build_says_what_it_leaves_out(build):
    said = re.findall(r"Leaving out (\S+): (\S+) was not found", (build / "notices").read_text())
    assert set(said) == {(name, library) for library in LEFT_OUT for name in LEFT_OUT[library]}


def test_warnings_are_not_errors(build):
    commands = (build / "compile_commands.json").read_text()
    assert "-Wall" in commands and "-Werror" not in commands


def test_the_rest_works(host):
    assert "calls=1" in host.configure("[plugin cost-logger]").run([call()]).stdout


def test_a_config_that_needs_a_library_names_it(host):
    message = host.configure("[plugin fleet]\nuse = nats-out").command("check", status=2).stderr
    assert "signalbus.ini:6:" in message
    assert "nats-out.so was left out of this build, since libnats was not found" in message


def test_a_command_that_needs_a_library_names_it(host):
    assert "sqlite3 was not found" in host.command("report", status=2).stderr
    assert "libcurl was not found" in host.command("guard", status=1).stderr
    update = host.command("prices", "update", "--from", f"http://127.0.0.1:{host.port}", status=1)
    assert "libcurl was not found" in update.stderr
