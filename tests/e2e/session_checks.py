"""What must hold of a coding CLI's session, whether it is live or recorded."""

import collections
import json

SECRET = b"PELICAN"
PLUGINS = "[plugin ledger]\nfile = ledger.db\n[plugin jsonl]\nfile = out.jsonl\n"
COUNTS = ("input", "cache_read", "cache_write", "output")


def report(host, by):
    return json.loads(host.command("report", "--by", by, "--format", "json").stdout)["rows"]


def reported_usage(host):
    """For each model: its calls and four counts."""
    return {
        row["model"]: [row["calls"], *(row[f"{count}_tokens"] for count in COUNTS)]
        for row in report(host, "model")
        if row["calls"]
    }


def true_usage(calls):
    by_model = collections.defaultdict(list)
    for call in calls:
        by_model[call["model"]].append(call)
    return {
        model: [len(own), *(sum(call[count] for call in own) for count in COUNTS)]
        for model, own in by_model.items()
    }


def assert_no_text_is_kept(host):
    kept = [*host.folder.glob("state/**/*"), *host.folder.glob("ledger.db*")]
    for path in [*kept, *host.folder.glob("out.jsonl"), *host.folder.glob("stderr")]:
        assert not path.is_file() or SECRET not in path.read_bytes(), path
