"""What the tests of the ledger and of its reports share."""

import contextlib
import json
import sqlite3
from decimal import Decimal

LEDGER = "[plugin ledger]\nfile = ledger.db\n"
NOON = 1_796_126_400  # 2026-12-01T12:00:00Z
DAY = 86_400


def tool(**fields):
    return {"type": "ToolCallComplete", "tool_name": "search", **fields}


def run_end(**fields):
    return {"type": "AgentRunComplete", **fields}


def connect(host):
    path = host.folder / "ledger.db"
    return contextlib.closing(sqlite3.connect(path, timeout=20, isolation_level=None))


def query(host, sql):
    with connect(host) as db:
        return db.execute(sql).fetchall()


def report(host, *options):
    done = host.command("report", "--format", "json", *options)
    return json.loads(done.stdout, parse_float=Decimal)


def total(host, *options):
    return report(host, "--by", "service", *options)["total"]


def grouped(host, by, column, *options):
    """One column of a report by key; the key is a tuple if `by` names several."""
    names = by.split(",")
    rows = report(host, "--by", by, *options)["rows"]
    keys = [tuple(row[name] for name in names) for row in rows]
    assert len(set(keys)) == len(keys)
    return {k if len(k) > 1 else k[0]: row[column] for k, row in zip(keys, rows, strict=True)}
