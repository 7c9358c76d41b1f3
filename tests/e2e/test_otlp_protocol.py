"""The receiver against OTLP/HTTP's specification, and files of requests."""

import gzip
import json
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from amended import final
from otlp_sender import (
    EVENTS_TO_FILE,
    JSON,
    PROTOBUF,
    agent,
    chat,
    events_of,
    of_type,
    send,
    span,
    usage,
)
from otlp_wire import decode, encode, export, varint, wire_fields

GOOD = encode(export([chat(1, cost=1)]), "traces")


@pytest.fixture
def daemon(host):
    return host.configure(EVENTS_TO_FILE).start()


def nested(tag, data):
    return bytes([tag]) + varint(len(data)) + data


def test_empty_requests_and_metrics_succeed(daemon):
    for path in ("/v1/traces", "/v1/logs", "/v1/metrics"):
        assert daemon.request("POST", path, b"", PROTOBUF) == (200, b"")
        assert daemon.request("POST", path, b"{}", JSON) == (200, b"{}")
    assert daemon.request("POST", "/v1/metrics", GOOD, PROTOBUF) == (200, b"")
    assert events_of(daemon) == []


def test_spans_with_bad_ids_are_rejected_alone(daemon):
    spans = [chat(1), chat(0), chat(2, traceId="abcd"), chat(3, parentSpanId="ab")]
    partial = decode(send(daemon, export(spans)), "response")["partialSuccess"]
    assert partial["rejected"] == 3 and "trace id" in partial["errorMessage"]

    spans = [chat(4), chat(5, spanId="AAAAAAAAAAU=")]
    partial = json.loads(send(daemon, export(spans), JSON))["partialSuccess"]
    assert partial["rejectedSpans"] == "1" and "hexadecimal" in partial["errorMessage"]
    assert len(events_of(daemon)) == 4
    assert daemon.status()["otlp"]["rejected"] == 4


def test_undecodable_requests_deliver_nothing(daemon):
    for body in (GOOD[:-1], GOOD + b"\x0a\x05a", GOOD + b"\x00", b'{"resourceSpans": []}'):
        status, reply = daemon.request("POST", "/v1/traces", body, PROTOBUF)
        assert status == 400 and b"protobuf" in dict(wire_fields(reply))[2]
    for body in ("[]", "{", '{"resourceSpans": 1}', json.dumps(export([chat(1), "span"]))):
        status, reply = daemon.request("POST", "/v1/traces", body, JSON)
        assert status == 400 and json.loads(reply)["message"]
    assert daemon.request("POST", "/v1/traces", GOOD, {"Content-Type": "text/plain"})[0] == 415
    assert events_of(daemon) == []


def test_too_many_spans_are_refused(daemon):
    spans = nested(0x12, encode(span(1), "Span")) * 100_001
    status, reply = daemon.request(
        "POST", "/v1/traces", nested(0x0A, nested(0x12, spans)), PROTOBUF
    )
    assert status == 400 and b"limit of 100,000" in reply


def test_protobuf_fields_come_in_any_order_and_unknown_ones_are_skipped(daemon):
    deep = b""
    for _ in range(3000):
        deep = nested(0x2A, nested(0x0A, deep))
    unknown = b"\xf8\x07\x01" + b"\xfd\x07abcd" + b"\xf9\x07abcdefgh" + b"\xfa\x07\x01a"
    attribute = nested(0x12, deep) + nested(0x0A, b"gen_ai.response.finish_reasons")
    one = unknown + nested(0x4A, attribute) + encode(chat(1, cost=1), "Span")
    head = encode(export([])["resourceSpans"][0]["resource"], "Resource")
    group = nested(0x12, nested(0x12, one) + unknown) + nested(0x0A, head)
    assert daemon.request("POST", "/v1/traces", nested(0x0A, group), PROTOBUF) == (200, b"")
    assert [(e["service"], e.get("cost_usd")) for e in events_of(daemon)][1:] == [("shop", 1)]


def test_json_takes_every_spelling_that_the_protocol_allows(daemon):
    one = chat(0xAB, usage(0, 0, 0), status={}, links=None, events=None, future={"a": [1]})
    one["spanId"] = one["spanId"].upper()
    one["endTimeUnixNano"] = int(one["endTimeUnixNano"]) + 1
    one["attributes"][2]["value"] = {"intValue": "1000"}
    body = gzip.compress(json.dumps(export([one]), indent=2).encode())
    headers = {"Content-Type": "application/json; charset=utf-8", "Content-Encoding": "gzip"}
    assert daemon.request("POST", "/v1/traces", body, headers) == (200, b"{}")
    send(daemon, export([chat(0xAB)]))
    _, call = events_of(daemon)
    assert (call["cost_usd"], call["ts"]) == (0.003, "2026-09-21T14:13:21.000000001Z")


def test_a_request_that_was_turned_away_counts_when_it_comes_again(host):
    host.configure(EVENTS_TO_FILE).start()
    send(host, export([chat(2, cost=1, parent=1)]))
    spans = [chat(4, cost=2, parent=3), chat(3, parent=1), agent(1, "a")]
    filler = [chat(1, trace=trace) for trace in range(2, 2000)]
    _, most = resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (200_000, most))
    send(host, export(spans + filler), status=503)
    resource.prlimit(host.process.pid, resource.RLIMIT_FSIZE, (most, most))
    send(host, export(spans))
    events = events_of(host)
    assert [call["cost_usd"] for call in of_type(events, "ModelCallComplete")] == [1, 2]
    assert (events[-1]["total_cost_usd"], events[-1]["turns"]) == (3, 2)
    assert host.status()["otlp"] == {"mapped": 3, "ignored": 0, "repeated": 1, "rejected": 0}


def test_many_senders_at_once_while_settings_reload(daemon):
    def send_run(trace):
        for one in (chat(3, cost=1, parent=2), chat(2, parent=1), agent(1, "a")):
            send(daemon, export([{**one, "traceId": f"{trace:032x}"}]))

    with ThreadPoolExecutor(8) as pool:
        sent = pool.map(send_run, range(1, 101))
        daemon.command("reload")
        list(sent)
    events = final(events_of(daemon))
    assert len(events) == 300
    assert [run["total_cost_usd"] for run in of_type(events, "AgentRunComplete")] == [1] * 100


def test_run_reads_a_collectors_file_and_names_bad_lines(host):
    requests = [{"resourceMetrics": [{}]}, export([chat(1), chat(0)]), {"resourceLogs": 1}]
    stderr = host.configure(EVENTS_TO_FILE).run(requests, status=1).stderr
    assert ":2: " in stderr and "span id" in stderr and ":3: " in stderr and ":1: " not in stderr
    assert len(host.read_json("events.jsonl")) == 2
