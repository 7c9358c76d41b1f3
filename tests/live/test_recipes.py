"""The recipes of docs/opentelemetry.md, as written, checked through `signalbus report`."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest
from harness import ROOT, Host
from model_server import ANSWER, client_settings, model_server

DOCS = (ROOT / "docs/opentelemetry.md").read_text()
PROGRAMS = {"python": [sys.executable, "-"], "js": ["node", "--input-type=module", "-"]}
UNBATCHED = {"OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1"}

# At gpt-5-mini's $0.25, $0.025 and $2 a million tokens of input, cached input and output.
MODEL = "gpt-5-mini"
FIRST_CALL_USD = 0.000507
BOTH_CALLS_USD = 0.001021


def recipe(language):
    return re.search(f"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


@pytest.fixture
def host(tmp_path):
    with contextlib.closing(Host(tmp_path)) as made:
        yield made.configure("[plugin ledger]\nfile = ledger.db").start()


def run_recipe(host, language, settings, **script):
    exports = recipe("sh").replace(":4318", f":{host.port}")
    with model_server(**script) as server:
        done = subprocess.run(
            ["sh", "-c", exports + 'exec "$@"', "sh", *PROGRAMS[language]],
            input=recipe(language),
            env={**os.environ, **client_settings(server), **settings},
            cwd=ROOT / "build/live",
            capture_output=True,
            text=True,
            timeout=120,
        )
    host.drain()
    return done


def report(host, by, *columns):
    """The report's rows, with the columns that it is grouped by and these."""
    rows = json.loads(host.command("report", "--by", by, "--format", "json").stdout)["rows"]
    return [[row[column] for column in (*by.split(","), *columns)] for row in rows]


@pytest.mark.parametrize("settings", [{}, UNBATCHED], ids=["batched", "unbatched"])
@pytest.mark.parametrize("language", PROGRAMS)
def test_a_run_is_reported_under_its_agent(host, language, settings):
    done = run_recipe(host, language, settings)
    assert done.stdout.strip() == ANSWER, done.stderr
    assert report(host, "service,labels.team,agent,model", "cost_usd", "guessed_calls") == [
        ["support", "payments", "forecaster", MODEL, BOTH_CALLS_USD, 0]
    ]
    assert report(host, "agent", "input_tokens", "cache_read_tokens", "output_tokens") == [
        ["forecaster", 2030, 4300, 203]
    ]
    assert report(host, "agent,tool", "tool_calls") == [["forecaster", "get_weather", 1]]
    assert [row[1:] for row in report(host, "run", "calls", "cost_usd")] == [[2, BOTH_CALLS_USD]]
    assert not any(b"Oslo" in path.read_bytes() for path in host.folder.glob("state/journal/*"))


@pytest.mark.parametrize("language", PROGRAMS)
def test_a_run_that_fails_is_reported_with_what_it_spent(host, language):
    assert run_recipe(host, language, {}, refuses_to_answer=True).returncode != 0
    assert report(host, "agent", "cost_usd", "calls", "failed_calls") == [
        ["forecaster", FIRST_CALL_USD, 1, 1]
    ]
