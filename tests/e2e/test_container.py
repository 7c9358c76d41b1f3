"""The daemon as a container runs it: process 1, with a read-only root, as a user whom the system
does not know."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Host, call, parse_lines, wait_for

STRANGER = 54321
NAMESPACES = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]

# Only /var/lib/signalbus can be written. The checkout may be in a folder that is closed to the
# user, so the build is shown under /var/opt.
ENTER = f"""
ip link set lo up
mount --bind '{BUILD}' var/opt/build
mount --bind volume var/lib/signalbus
mount --rbind var /var
mount -o remount,bind,ro /var
mount -t overlay -o lowerdir=etc:/etc overlay /etc
mount -t tmpfs -o ro tmpfs /tmp
mount -t tmpfs -o ro tmpfs /dev/shm
mount -o remount,bind,ro /
cd /
exec setpriv --reuid={STRANGER} --regid={STRANGER} --clear-groups "$@"
"""


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for listed in lists for child in listed.read_text().split()]


class Container(Host):
    """Its network is its own, so the default ports are free. Commands reach it by its socket."""

    def __init__(self, folder):
        if os.geteuid() != 0 or subprocess.run([*NAMESPACES, "true"]).returncode:
            pytest.skip("needs root, and namespaces")
        super().__init__(folder)
        for name in ["etc/signalbus/conf.d", "var/opt/build", "var/lib/signalbus", "var/tmp"]:
            (self.folder / name).mkdir(parents=True)
        (self.folder / "volume").mkdir()
        (self.folder / "volume").chmod(0o1777)
        self.ini.write_text("[host]\nstate_dir = volume\n")
        # The sanitizers need these.
        kept = {name: self.env[name] for name in self.env if "SAN_" in name or name == "G_SLICE"}
        self.env = kept | {"PATH": "/usr/sbin:/usr/bin", "LD_LIBRARY_PATH": "/var/opt/build"}

    def command_line(self, name):
        if name != "serve":
            return super().command_line(name)
        return [*NAMESPACES, "sh", "-ec", ENTER, "sh", "/var/opt/build/signalbus", name]

    def first_process(self):
        return children_of(self.process.pid)[0]

    def stop(self, how=signal.SIGTERM):
        os.kill(self.first_process(), how)
        return super().stop(0)

    def use_the_images_config(self, sections=""):
        text = (ROOT / "conf/container.ini").read_text()
        (self.folder / "etc/signalbus/signalbus.ini").write_text(text + sections)
        self.env["SIGNALBUS_TOKEN"] = "open-sesame"
        return self


@pytest.fixture
def container(tmp_path):
    with contextlib.closing(Container(tmp_path)) as made:
        yield made


@pytest.mark.parametrize("home", [{}, {"HOME": "/"}])
def test_it_runs_with_no_config_and_stops_at_sigterm(container, home):
    container.env |= home
    container.start().command("emit", stdin=[call()])
    container.drain()
    assert container.stop() == 0
    assert "test-model" in container.read("stdout")
    assert [line.split()[1] for line in container.read("stderr").splitlines()] == ["info"]


def test_the_images_config_keeps_a_ledger_and_logs_json(container):
    container.use_the_images_config().start().command("emit", stdin=[call()])
    container.drain()
    assert container.stop() == 0
    assert {line["level"] for line in parse_lines(container.read("stderr"))} <= {"info", "notice"}
    assert container.read_json("stdout")[0]["model"] == "test-model"
    assert "test-model" in container.command("report", "--file", "volume/ledger.db").stdout


def test_orphans_are_reaped_and_sighup_reloads(container):
    handler = "[plugin exec]\ncommand = sh -c '(setsid true &)'\n"
    container.use_the_images_config(handler).start().command("emit", stdin=[call()] * 5)
    container.drain()
    assert container.plugin("exec")["handled"] == 5
    wait_for(lambda: len(children_of(container.first_process())) == 1)
    os.kill(container.first_process(), signal.SIGHUP)
    wait_for(lambda: "reloaded" in container.read("stderr"))


def test_without_a_volume_it_says_what_it_needs(container):
    (container.folder / "volume").chmod(0o755)
    stderr = container.command("serve", status=1).stderr
    assert "cannot use /var/lib/signalbus" in stderr and f"let user {STRANGER} write" in stderr
