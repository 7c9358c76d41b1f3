"""The real coding CLIs, with the recipes of docs/coding-clis.md. run-clis starts these."""

import contextlib
import os
import re
import subprocess

import pytest
from cli_runs import CLIS, DOCS, FOLDERS
from harness import BUILD, Host, wait_for
from session_checks import PLUGINS, assert_no_text_is_kept, reported_usage, true_usage


def first_block(language):
    return re.search(f"```{language}\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("name", CLIS)
def test_a_session_counts_once_by_its_files_and_its_otlp(tmp_path, name):
    home = tmp_path / "home"
    home.mkdir()
    with contextlib.closing(Host(tmp_path / "host")) as host:
        host.env["HOME"] = str(home)
        follow = first_block("ini").removeprefix("[host]\n")
        host.configure(PLUGINS, follow, http="127.0.0.1:4318").start()
        wanted = true_usage(CLIS[name](home).calls)
        host.command("emit", home / FOLDERS[name])
        host.drain()
        wait_for(lambda: reported_usage(host) == wanted)
        assert host.status()["otlp"]["mapped"] > 0
        assert_no_text_is_kept(host)

    commands = first_block("sh").replace(".claude/projects", FOLDERS[name])
    env = {"HOME": str(home), "PATH": f"{BUILD}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=env, check=True)
    alone = Host(tmp_path).configure("[plugin ledger]\nfile = spend.db")
    assert reported_usage(alone) == wanted
