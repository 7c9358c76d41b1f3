"""`cmake --install` and the Debian package, used from outside the checkout.

They are made from the optimised build in build/, whatever SIGNALBUS_BUILD says.
"""

import os
import re
import shutil
import socket
import subprocess

import harness
import pytest
from harness import ROOT, call, compile_plugin, lines, wait_for
from ledger_tools import total

OPTIMISED = ROOT / "build"
EXAMPLE = ROOT / "plugin-api/example/print-cost.c"


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was moved afterwards."""
    folder = tmp_path_factory.mktemp("install")
    log = output_of("cmake", "--install", OPTIMISED, "--prefix", folder / "first")
    written = re.findall(r"^-- (?:Installing|Up-to-date): (.*)", log, re.MULTILINE)
    assert written and all(path.startswith(str(folder / "first")) for path in written)
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The package's files, with its control files under DEBIAN."""
    folder = tmp_path_factory.mktemp("package")
    output_of("cpack", "--config", OPTIMISED / "CPackConfig.cmake", "-B", folder)
    output_of("dpkg-deb", "--raw-extract", next(folder.glob("*.deb")), folder / "root")
    return folder / "root"


@pytest.fixture(params=["prefix", "package"])
def installed(request):
    folder = request.getfixturevalue(request.param)
    return folder if request.param == "prefix" else folder / "usr"


def test_the_main_job_runs(installed, tmp_path):
    (tmp_path / "a.ini").write_text("[plugin cost-logger]\n[plugin ledger]\nfile = ledger.db")
    binary, sample = (
        installed / "bin/signalbus",
        installed / "share/doc/signalbus/examples/events.jsonl",
    )
    total = re.findall(r"Total: (\S+)", output_of(binary, "run", sample, cwd=tmp_path))
    assert total and total[0] in output_of(binary, "run", "-c", "a.ini", sample, cwd=tmp_path)
    report = output_of(binary, "report", "-c", "a.ini", "--by", "model", cwd=tmp_path)
    assert "claude-opus-4-6" in report


def test_outside_plugins_build(installed, tmp_path):
    env = {**os.environ, "PKG_CONFIG_PATH": str(next(installed.rglob("pkgconfig")))}
    flags = output_of("pkg-config", "--cflags", "signalbus", env=env).split()
    output_of("cc", "-shared", "-fPIC", *flags, "-o", tmp_path / "a.so", EXAMPLE)
    (tmp_path / "main.c").write_text(
        "#include <signalbus/bus.h>\nint main(void) { sb_bus_free(sb_bus_new(0)); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(outside C)\n"
        "find_package(signalbus REQUIRED)\n"
        f"add_library(b MODULE {EXAMPLE})\ntarget_link_libraries(b signalbus::plugin-api)\n"
        "add_executable(main main.c)\ntarget_link_libraries(main signalbus::signalbus)\n"
    )
    output_of("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={installed}", cwd=tmp_path)
    output_of("cmake", "--build", "out", cwd=tmp_path)
    output_of(tmp_path / "out/main")

    (tmp_path / "a.ini").write_text("[plugin a]\nuse = a.so\n[plugin b]\nuse = out/libb.so")
    run = [installed / "bin/signalbus", "run", "-c", tmp_path / "a.ini"]
    assert output_of(*run, input=lines([call()]).decode()) == "Cost: $0.001000\n" * 2


def test_what_the_first_release_left_runs_on_the_package(package, host, monkeypatch):
    """Its config, state folder and ledger, and a plugin that is built on its headers."""
    monkeypatch.setattr(harness, "BINARY", package / "usr/bin/signalbus")
    shutil.copytree(ROOT / "tests/abi/state-1.0", host.folder, dirs_exist_ok=True)
    compile_plugin(EXAMPLE, host.folder / "mine.so", headers=ROOT / "tests/abi/1.0")
    host.ini.chmod(0o644)
    host.ini.write_text(host.ini.read_text() + "[plugin mine]\nuse = mine.so\n")
    host.env |= {"PORT": str(host.port), "ARCHIVE": "archive", "PICKY": "tee picked"}

    reply = host.start().post([call(id="c1", service="api"), call(id="new", cost_usd=0.5)])
    assert (reply["accepted"], reply["duplicates"]) == (1, 1)
    host.command("replay", "picky")
    assert wait_for(lambda: host.read_json("picked"))[0]["text"] == "é"
    host.drain()
    *backlog, new = host.read_json("archive")
    assert (len(backlog), backlog[0]["id"], new["id"]) == (5, "c1", "new")
    assert str(total(host)["cost_usd"]) == "0.51629875"
    assert host.stop() == 0
    assert "Cost: $0.500000" in host.read("stdout") and "Total: $0.51629875" in host.read("stdout")


@pytest.mark.parametrize("language", ["c", "python", "rust"])
def test_a_new_plugin_passes_its_test(installed, tmp_path, language, long):
    if language == "rust" and not (long and shutil.which("cargo")):
        pytest.skip("needs --long and cargo")
    env = {**os.environ, "PATH": f"{installed}/bin:{os.environ['PATH']}"}
    output_of("signalbus", "new-plugin", "--language", language, "new", cwd=tmp_path, env=env)
    assert '"signalbus" run' in output_of("make", "test", cwd=tmp_path / "new", env=env)


def test_a_crash_is_traced(installed, tmp_path):
    compile_plugin(ROOT / "tests/e2e/plugins/crasher.c", tmp_path / "a.so", "-g")
    (tmp_path / "a.ini").write_text("[plugin a]\nuse = a.so")
    run = [installed / "bin/signalbus", "run", "-c", tmp_path / "a.ini"]
    done = subprocess.run(run, input=lines([call(service="abort")]), capture_output=True)
    assert b"in give_up at crasher.c:" in done.stderr


def test_the_package_has_its_system_files(package):
    assert (package / "etc/signalbus/conf.d").is_dir()
    for path in (package / "DEBIAN/conffiles").read_text().split():
        assert (package / path.lstrip("/")).is_file()
    assert "libsqlite3-0" in (package / "DEBIAN/control").read_text()


def test_the_packaged_config_is_valid(package, tmp_path):
    config = (package / "etc/signalbus/signalbus.ini").read_text()
    (tmp_path / "a.ini").write_text(re.sub(r"/var/\w+/signalbus", str(tmp_path), config))
    assert "ok, 3 plugins" in output_of(
        package / "usr/bin/signalbus", "check", "-c", tmp_path / "a.ini"
    )


def test_systemd_accepts_the_units(package, tmp_path):
    names = ["signalbus.service", "signalbus-prices.service", "signalbus-prices.timer"]
    for name in names:
        unit = (package / "lib/systemd/system" / name).read_text()
        moved = re.sub(r"^(Exec\w+=)", rf"\1{package}/usr/bin/", unit, flags=re.MULTILINE)
        (tmp_path / name).write_text(moved)
    assert output_of("systemd-analyze", "verify", "--man=no", *names, cwd=tmp_path) == ""


def test_the_price_timer_is_on_until_it_is_turned_off(package, tmp_path):
    """Runs the package's script on a copy, with stand-ins for what would change this machine."""
    root = shutil.copytree(package / "lib", tmp_path / "root/lib").parent
    for program in ("getent", "install", "systemctl", "deb-systemd-invoke"):
        (tmp_path / program).symlink_to(shutil.which("true"))
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "DPKG_ROOT": root, "DPKG_MAINTSCRIPT_PACKAGE": "x"}
    link = root / "etc/systemd/system/timers.target.wants/signalbus-prices.timer"
    output_of(package / "DEBIAN/postinst", "configure", env=env)
    assert link.is_symlink()
    link.unlink()
    output_of(package / "DEBIAN/postinst", "configure", "1.0", env=env)
    assert not link.is_symlink()


def test_an_installation_finds_its_prices_and_its_downloader(installed, tmp_path):
    (tmp_path / "a.ini").write_text("[host]\nstate_dir = state")
    prices = [installed / "bin/signalbus", "prices", "-c", tmp_path / "a.ini"]
    assert "Source:  genai-prices" in output_of(*prices)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        update = [*prices, "update", "--from", f"http://127.0.0.1:{deaf.getsockname()[1]}/"]
        done = subprocess.run(update, capture_output=True, text=True, env={})
    assert "Failed to connect" in done.stderr


def test_completion_and_the_man_page_know_every_command(prefix):
    def complete(*words):
        script = (
            f"source {prefix}/share/bash-completion/completions/signalbus; "
            'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
            '_signalbus "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
        )
        return output_of("bash", "-c", script, "bash", prefix / "bin/signalbus", *words).split()

    assert complete("re") == ["reload", "restart", "replay", "report"]
    assert complete("replay", "--hi") == ["--history"]
    assert complete("prices", "up") == ["update"]
    assert complete("plugins", "cost") == ["cost-logger"]
    manual = (prefix / "share/man/man1/signalbus.1").read_text().replace("\\-", "-")
    assert [
        name for name in complete("") if not re.search(rf"^\.B\w? {name}\b", manual, re.M)
    ] == []
