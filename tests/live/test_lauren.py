"""A real lauren-ai agent, whose signals reach the host."""

import json
import re
import subprocess
import sys
from pathlib import Path

from harness import ROOT, Host, parse_lines

AGENT = Path(__file__).with_name("lauren_agent.py")


def test_logged_totals_equal_the_runs_own(tmp_path):
    run = subprocess.run([sys.executable, AGENT], capture_output=True, text=True, check=True)
    own = json.loads(run.stderr.splitlines()[-1])
    signals = parse_lines(run.stdout)
    assert [s["success"] for s in signals if "success" in s] == [True, False]

    log = Host(tmp_path).configure("[plugin cost-logger]").run(run.stdout).stdout
    assert dict(re.findall(r"(\w+)=(\d+)", log.splitlines()[-1])) == {
        "calls": "3",
        "in": str(own["input_tokens"]),
        "cache_read": str(own["cache_read_tokens"]),
        "cache_write": str(own["cache_write_tokens"]),
        "out": str(own["output_tokens"]),
    }

    sample = parse_lines((ROOT / "conf/events.jsonl").read_text())
    assert [(list(s), s.get("usage")) for s in sample] == [
        (list(s), s.get("usage")) for s in signals
    ]
