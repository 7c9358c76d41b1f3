"""Writes log files, and rotates them with the real logrotate."""

import itertools
import subprocess
import tempfile
from pathlib import Path

from harness import lines

WAYS = {
    "create": "create",
    "nocreate": "nocreate",
    "copy": "copy",
    "copytruncate": "copytruncate",
    "compress": "create\ncompress",
    "delaycompress": "create\ncompress\ndelaycompress",
    "truncatecompress": "copytruncate\ncompress",
    "copycompress": "copy\ncompress",
    "xz": "create\ncompress\ncompresscmd /usr/bin/xz\ncompressext .xz\ncompressoptions -0",
    "bzip2": "copytruncate\ncompress\ncompresscmd /bin/bzip2\ncompressext .bz2",
    # A serial number stands in for the day, so that a test can rotate twice.
    "dateext": "create\ndateext\ndateformat -%Y%m%d{serial:04}",
    "extension": "create\nextension .jsonl\ncompress",
    "olddir": "copytruncate\nolddir old\ncreateolddir",
    "beside": "create\ncompress\nolddir ../rotated\ncreateolddir",
}
serials = itertools.count()


def append(path, events):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as file:
        file.write(lines(events))


def rotate(path, way):
    rules = WAYS[way].format(serial=next(serials))
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config")
        config.write_text(f'"{path}" {{\nrotate 40\nmissingok\n{rules}\n}}\n')
        config.chmod(0o600)
        command = ["/usr/sbin/logrotate", "--force", "--state", f"{folder}/state", config]
        subprocess.run(command, check=True)
