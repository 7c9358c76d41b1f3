"""Runs the build as the package's service: on its config, in its folders and with its rights.

Each command gets a mount namespace, so nothing is installed. What it sees as /etc/signalbus,
/var/lib/signalbus and /var/log/signalbus is under those names in the host's folder.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Host

PACKAGE = ROOT / "conf/package"
UNIT = dict(re.findall(r"^(\w+)=(.*)", (PACKAGE / "signalbus.service").read_text(), re.MULTILINE))
WRITABLE = {
    f"var/lib/{UNIT['StateDirectory']}": int(UNIT["StateDirectoryMode"], 8),
    f"var/log/{UNIT['LogsDirectory']}": int(UNIT["LogsDirectoryMode"], 8),
}
CONFIG = "etc/signalbus/signalbus.ini"
NOBODY = 65534
IS_ROOT = os.geteuid() == 0
UNSHARE = ["unshare", "--mount"] + ([] if IS_ROOT else ["--map-root-user"])
DROP_RIGHTS = ["setpriv", "--no-new-privs", "--bounding-set=-all", "--inh-caps=-all"]
if IS_ROOT:
    DROP_RIGHTS += [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

# ProtectSystem=strict and PrivateTmp=yes. The checkout may be in a folder that is closed to the
# service, so the build and the Python package are shown under /var/opt.
ENTER = f"""
mount --rbind var /var
mount -o remount,bind,ro /var
mount -t overlay -o lowerdir=etc:/etc overlay /etc
mount -t tmpfs tmpfs /tmp
mount -o remount,bind,ro /
umask {UNIT["UMask"]}
cd /
exec "$@"
"""


class PackagedHost(Host):
    def __init__(self, folder):
        if subprocess.run([*UNSHARE, "true"]).returncode:
            pytest.skip("mount namespaces are not allowed here")
        super().__init__(folder)
        for name, mode in WRITABLE.items():
            (self.folder / name).mkdir(mode, parents=True)
            if IS_ROOT:
                os.chown(self.folder / name, NOBODY, NOBODY)
        self.shown = {"var/opt/build": BUILD, "var/opt/python": ROOT / "plugin-api/python/src"}
        for name in self.shown:
            (self.folder / name).mkdir(parents=True)
        self.env |= {
            "PATH": "/usr/sbin:/usr/bin",
            "LD_LIBRARY_PATH": "/var/opt/build",
            "PYTHONPATH": "/var/opt/python",
        }

    def configure(self, sections):
        """The package's config on a port of our own, and then `sections`."""
        (self.folder / CONFIG).with_name("conf.d").mkdir(parents=True, exist_ok=True)
        text = (PACKAGE / "signalbus.ini").read_text().replace(":4318", f":{self.port}")
        (self.folder / CONFIG).write_text(text + sections)
        return self

    def write_config(self, name, text):
        """Saves a file in conf.d."""
        (self.folder / CONFIG).with_name("conf.d").joinpath(name).write_text(text)

    def show(self, path):
        """Lets the service read a file of the test's, and returns its path there."""
        name = f"var/opt/{Path(path).name}"
        (self.folder / name).touch()
        self.shown[name] = path
        return f"/{name}"

    def command_line(self, name):
        """The daemon runs as the service's user, and other commands as the administrator."""
        binds = {name: name for name in WRITABLE} | self.shown
        script = "".join(f"mount --bind '{source}' {name}\n" for name, source in binds.items())
        user = DROP_RIGHTS if name == "serve" else []
        command = ["/var/opt/build/signalbus", name, "-c", f"/{CONFIG}"]
        return [*UNSHARE, "sh", "-ec", script + ENTER, "sh", *user, *command]
