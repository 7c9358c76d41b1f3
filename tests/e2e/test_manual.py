"""The commands that open the manual's pages, as written."""

import os
import re
import subprocess

import pytest
from harness import BUILD, ROOT


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("alerts", "firing for tool_name sql: over 5m, share(success == false) is 100%"),
        ("budget", "agent Coder has spent $8.12 of $10.00"),
        ("events", '"cost_usd":0.001,"cost_source":"reported"'),
        ("exec", '"tool_name":"search"'),
        ("ffi", "sql took 12 ms"),
        ("filters", '"cost_usd":0.9'),
        ("transforms", "receipt to [email]"),
    ],
)
def test_the_first_command_works(host, page, words):
    script = re.search(r"```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)[1]
    env = host.env | {"PATH": f"{BUILD}:{os.defpath}"}
    output = subprocess.check_output(["sh", "-ec", script], cwd=host.folder, env=env, text=True)
    (line,) = output.splitlines()
    assert words in line
