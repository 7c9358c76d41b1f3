"""What the tests of the otlp plugin share."""

import gzip
import json

from amended import final
from ledger_tools import LEDGER, report
from otlp_sender import EVENTS_TO_FILE
from otlp_wire import decode

BOOKS = EVENTS_TO_FILE + LEDGER
ENDINGS = ("ModelCallComplete", "ModelCallFailed", "ToolCallComplete", "AgentRunComplete")


def plain(value):
    ((kind, content),) = value.items()
    return [plain(item) for item in content["values"]] if kind == "arrayValue" else content


def pairs(holder):
    return {pair["key"]: plain(pair["value"]) for pair in holder["attributes"]}


def spans_in(request):
    """Each span, with its attributes and its resource's as members."""
    return [
        span | pairs(span) | pairs(group["resource"])
        for group in request["resourceSpans"]
        for span in group["scopeSpans"][0]["spans"]
    ]


def spans_of(posted):
    is_gzipped = posted.headers["Content-Encoding"] == "gzip"
    return spans_in(decode(gzip.decompress(posted.body) if is_gzipped else posted.body, "traces"))


def accepted(server):
    return [span for posted in server.requests if posted.status == 200 for span in spans_of(posted)]


def final_forms(host):
    """The calls and runs as they stand in the end, less what the plugin leaves out."""
    forms = [form for form in final(host.read_json("events.jsonl")) if form["type"] in ENDINGS]
    kept = [{key: form[key] for key in form.keys() - {"error"}} for form in forms]
    return sorted(json.dumps(form, sort_keys=True) for form in kept)


def assert_same_books(first, second):
    assert final_forms(first) and final_forms(second) == final_forms(first)
    by = ("--by", "model,agent,run,service,labels.team")
    assert report(second, *by)["rows"] == report(first, *by)["rows"]
