"""Replies from a framework's or a gateway's cache cost nothing, and real calls keep their cost."""

import json

import pytest
from otlp_outcome import in_every_order, outcome
from otlp_sender import START_NS, chat, log, span_id, usage
from otlp_wire import export

COUNTS = usage(100, 10, read=60)
COST = 0.000288
OPENLLMETRY = "opentelemetry.instrumentation.langchain"
LITELLM = "openinference.instrumentation.litellm"
REPLY_ID = {"gen_ai.response.id": "chatcmpl-ORDER"}


def costs_of(calls):
    return sorted(call["cost_usd"] for call in calls)


@pytest.mark.parametrize(("more", "count"), [({"total_cost": 0}, 0), ({}, 1)])
def test_langchain_marks_a_cached_reply(host, more, count):
    message = {"usage_metadata": {"input_tokens": 100, "output_tokens": 10, **more}}
    reply = json.dumps({"generations": [[{"message": {"kwargs": message}}]]})
    calls, _, _ = outcome(host, export([chat(1, COUNTS | {"output.value": reply})]))
    assert len(calls) == count


@pytest.mark.parametrize(
    ("name", "cost", "count"), [("ChatOpenAI", 0, 0), ("ChatOpenAI", 0.5, 1), ("ask", 0, 1)]
)
def test_langfuse_has_that_mark_in_its_usage(host, name, cost, count):
    details = json.dumps({"total_cost": cost, "input": 100, "output": 10})
    spans = [chat(1, {"langfuse.observation.usage_details": details}, name=name)]
    assert len(outcome(host, export(spans))[0]) == count


@pytest.mark.parametrize(
    ("scope", "name", "pairs", "milliseconds", "count"),
    [
        ("any", "LM.__call__", COUNTS | REPLY_ID, 0.5, 0),
        ("any", "ChatAnthropic", COUNTS, 1.4, 0),
        ("any", "ChatAnthropic", COUNTS, 3, 1),
        ("any", "ChatAnthropic", COUNTS, 0, 1),
        ("any", "ChatOpenAI", usage(0, 0), 5, 0),
        ("any", "ChatOpenAI", usage(0, 0), 500, 1),
        ("any", "chat", COUNTS, 0.5, 1),
        (OPENLLMETRY, "ChatOpenAI.chat", COUNTS, 6, 0),
        (OPENLLMETRY, "ChatOpenAI.chat", COUNTS, 12, 1),
        (OPENLLMETRY, "ChatOpenAI.chat", COUNTS | REPLY_ID, 6, 1),
        (LITELLM, "completion", COUNTS | {"llm.cost.total": 0.0}, 2, 0),
        (LITELLM, "completion", COUNTS | {"llm.cost.total": 0.0}, 500, 1),
        (LITELLM, "completion", COUNTS | {"llm.cost.total": COST}, 2, 1),
    ],
)
def test_speed_shows_a_cache_only_where_a_span_lasts_as_long_as_its_request(
    host, scope, name, pairs, milliseconds, count
):
    spans = [chat(1, pairs, name=name, during=(0, milliseconds / 1000))]
    assert len(outcome(host, export(spans, scope=scope))[0]) == count


def test_a_call_that_fails_at_once_is_no_cache_hit(host):
    failed = chat(1, COUNTS, name="ChatOpenAI", during=(0, 0.001), status={"code": 2})
    assert costs_of(outcome(host, export([failed]))[0]) == [COST]


def from_litellm(cost, key=None, more=None):
    notes = json.dumps({"cache_key": key, "response_cost": cost})
    return COUNTS | REPLY_ID | {"hidden_params": notes} | (more or {})


@pytest.mark.parametrize(
    ("pairs", "cost"),
    [
        (from_litellm(0.0, "0716"), 0),
        (from_litellm(0.0, more={"gen_ai.cost.total_cost": COST}), 0),
        (from_litellm(0.0, more={"gen_ai.cost.total_cost": 0.0}), COST),
        (from_litellm(COST, "0716"), COST),
    ],
    ids=["hit", "streamed hit", "model without a price", "miss"],
)
def test_litellm_bills_nothing_for_a_hit(host, pairs, cost):
    assert costs_of(outcome(host, export([chat(1, pairs)]))[0]) == [cost]


def test_a_gateways_hit_is_free_for_its_client_too(host):
    reports = [
        ("client", chat(1, COUNTS | REPLY_ID, during=(0, 1))),
        ("litellm", chat(2, from_litellm(COST), during=(0.1, 0.9))),
        ("client", chat(3, COUNTS | REPLY_ID, during=(2, 2.04))),
        ("litellm", chat(4, from_litellm(0.0, "0716"), during=(2.01, 2.02))),
    ]
    for calls, _, _ in in_every_order(host, reports):
        assert costs_of(calls) == [0, COST]


@pytest.mark.parametrize("order", [1, -1])
def test_openlits_log_of_a_hit_is_not_billed(host, order):
    hit = chat(1, COUNTS, during=(0, 0.001))
    pairs = COUNTS | {"gen_ai.request.model": "claude-sonnet-4-5"}
    place = {"traceId": hit["traceId"], "spanId": span_id(1), "timeUnixNano": str(START_NS)}
    record = log("gen_ai.client.inference.operation.details", pairs, **place)
    scope = "openlit.instrumentation.langchain"
    requests = [export([hit], scope=scope), export([record], "logs", scope=scope)]
    assert costs_of(outcome(host, *requests[::order])[0]) == [0]


def test_langfuses_cache_writes_are_read_by_lifetime(host):
    details = {"input": 100, "output": 10, "cache_read_input_tokens": 0}
    details |= {"input_cache_creation_5m": 300, "input_cache_creation_1h": 200}
    pairs = {"langfuse.observation.usage_details": json.dumps(details)}
    [call], _, _ = outcome(host, export([chat(1, pairs)]))
    assert (call["cost_usd"], call["cost_source"]) == (0.002775, "computed")


@pytest.mark.parametrize(
    ("name", "prompt", "note"),
    [
        ("ChatAnthropic", 3000, "missing count: cache_write_tokens"),
        ("ChatAnthropic", 500, None),
        ("Messages.create", 3000, None),
    ],
)
def test_mlflow_loses_langchains_cache_writes(host, name, prompt, note):
    spans = [chat(1, usage(prompt, 10, read=0, write=0), name=name)]
    [call], _, _ = outcome(host, export(spans, scope="mlflow.tracing.provider"))
    assert call.get("cost_note") == note


def test_cache_writes_that_mlflow_reports_are_priced_exactly(host):
    counts = {"input_tokens": 3410, "output_tokens": 101, "total_tokens": 3511}
    counts |= {"cache_read_input_tokens": 2100, "cache_creation_input_tokens": 300}
    spans = [chat(1, {"mlflow.chat.tokenUsage": json.dumps(counts)}, name="ChatAnthropic")]
    [call], _, _ = outcome(host, export(spans, scope="mlflow.tracing.provider"))
    assert (call["usage"]["input_tokens"], call["usage"]["cache_write_tokens"]) == (1010, 300)
    assert (call["cost_usd"], call["cost_source"]) == (0.0063, "computed")


def test_ag2s_cost_ignores_cached_input_and_is_not_used(host):
    spans = [chat(1, usage(100, 10), cost=0.5)]
    [call], _, _ = outcome(host, export(spans, scope="opentelemetry.instrumentation.ag2"))
    assert (call["cost_usd"], call["cost_source"]) == (0.00045, "guessed")
