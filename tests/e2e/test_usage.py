"""Usage objects as APIs and frameworks return them: their counts, their doubts, their journey."""

import copy
import json
import random
from decimal import Decimal
from pathlib import Path

import pytest
from harness import ROOT, compile_plugin, parse_lines, wait_for
from nats_broker import Node
from otlp_sender import chat, log, of_type, run_requests, usage
from otlp_wire import export
from test_pricing import cost, counts, model_call, priced, run_end

CASES = parse_lines((Path(__file__).parent / "data/usage/cases.jsonl").read_text())
NOON = "2026-12-16T12:00:00Z"
SONNET = "claude-sonnet-4-6"


def event_of(case, **fields):
    return model_call(case["model"], case["usage"], provider=case["provider"], ts=NOON) | fields


def test_each_case_is_exact(host):
    events = priced(host, [event_of(case) for case in CASES])
    for case, event in zip(CASES, events, strict=True):
        source = "reported" if case["provider"] == "openrouter" else "computed"
        if case["name"] == "reasoning-beside-output":
            source = "guessed"
        assert cost(event) == (case["expected_usd"], source), case["name"]


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def test_an_unknown_count_anywhere_is_never_computed(host):
    chance = random.Random(11)
    shapes = [case["usage"] for case in CASES if case["provider"] != "openrouter"]
    shapes += [json.loads(row[0]) for row in SHAPES.values() if "cost" not in row[0]]
    events, keys = [], []
    for number in range(3000):
        shape = copy.deepcopy(chance.choice(shapes))
        place = chance.choice(list(containers(shape)))
        key = chance.choice(["q{}_tokens", "q{}Count", "num_q{}", "q{}_seconds"]).format(number)
        count = chance.choice([1, 7, 10**9, 10**30, 0.5, 1e-9, -3, "12", [0, 4], {"inner": 2}])
        if isinstance(place, dict):
            place[key] = count
        else:
            place.append({key: count})
        events.append(model_call(SONNET, shape, ts=NOON))
        keys.append(key)
    for event, key in zip(priced(host, events), keys, strict=True):
        assert event["cost_source"] in ("guessed", "unpriced") and event["cost_note"]
        assert key in event["cost_note"] or event["cost_source"] == "unpriced"


# The object; uncached input, cache reads, cache writes and output; its units.
SHAPES = {
    "groq's timings": (
        """{"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25, "queue_time": 0.2,
            "prompt_time": 0.1, "total_time": 0.3, "completion_tokens_details": null}""",
        (20, 0, 0, 5), {}),
    "ollama": (
        '{"prompt_eval_count": 20, "eval_count": 5, "total_duration": 91}', (20, 0, 0, 5), {}),
    "predictions, which are a part of the output": (
        """{"prompt_tokens": 20, "completion_tokens": 9, "completion_tokens_details":
            {"accepted_prediction_tokens": 3, "rejected_prediction_tokens": 2}}""",
        (20, 0, 0, 9), {}),
    "cohere's billed units": (
        """{"billed_units": {"input_tokens": 20.0, "output_tokens": 5.0, "search_units": null},
            "tokens": {"input_tokens": 520.0, "output_tokens": 7.0}, "cached_tokens": 448.0}""",
        (20, 0, 0, 5), {}),
    "cohere's rerank": (
        '{"billedUnits": {"searchUnits": 2}}', (0, 0, 0, 0), {"rerank_searches": 2}),
    "mistral's ocr": (
        '{"pages_processed": 3, "doc_size_bytes": 900}', (0, 0, 0, 0), {"input_document_pages": 3}),
    "a transcription": (
        '{"type": "duration", "seconds": 8.5}', (0, 0, 0, 0), {"audio_seconds": "8.5"}),
    "litellm": (
        """{"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105,
            "cache_creation_input_tokens": 30, "cache_read_input_tokens": 50,
            "prompt_tokens_details": {"cached_tokens": 50, "cache_creation_tokens": 30}}""",
        (20, 50, 30, 5), {}),
    "vercel's, with anthropic's own inside": (
        """{"inputTokens": 100, "outputTokens": 5, "totalTokens": 105, "cachedInputTokens": 50,
            "inputTokenDetails": {"noCacheTokens": 20, "cacheReadTokens": 50,
                                  "cacheWriteTokens": 30},
            "raw": {"input_tokens": 20, "cache_read_input_tokens": 50, "output_tokens": 5,
                    "cache_creation_input_tokens": 30}}""",
        (20, 50, 30, 5), {}),
    "vercel's, with gemini's own inside": (
        """{"inputTokens": 100, "outputTokens": 15, "reasoningTokens": 10, "raw":
            {"promptTokenCount": 100, "candidatesTokenCount": 5, "thoughtsTokenCount": 10}}""",
        (100, 0, 0, 15), {}),
    "vercel's, as its providers give it": (
        """{"inputTokens": {"total": 100, "noCache": 20, "cacheRead": 80},
            "outputTokens": {"total": 5, "reasoning": 2}}""",
        (20, 80, 0, 5), {}),
    "pydantic ai's, from gemini": (
        """{"input_tokens": 100, "cache_read_tokens": 80, "output_tokens": 15, "requests": 1,
            "details": {"thoughts_tokens": 10, "cached_content_tokens": 80,
                        "text_prompt_tokens": 100}}""",
        (20, 80, 0, 15), {"input_text_tokens": 100}),
    "pydantic ai's, without its details": (
        """{"input_tokens": 100, "cache_read_tokens": 80, "output_tokens": 5, "details": null,
            "input_audio_tokens": 0, "cache_audio_read_tokens": 0, "output_audio_tokens": 0}""",
        (20, 80, 0, 5), {}),
    "pydantic ai's, of a run and without defaults": (
        '{"input_tokens": 100, "cache_write_tokens": 80, "output_tokens": 5, "requests": 1}',
        (20, 0, 80, 5), {}),
    "ours, with units that pydantic ai has too": (
        """{"input_tokens": 100, "cache_read_tokens": 80, "output_tokens": 5,
            "units": {"requests": 1, "output_reasoning_tokens": 2}}""",
        (100, 80, 0, 5), {}),
    "anthropic's, with a count of requests": (
        '{"input_tokens": 100, "cache_read_input_tokens": 80, "output_tokens": 5, "requests": 1}',
        (100, 80, 0, 5), {}),
    "gemini's embeddings": (
        '{"promptTokenCount": 9, "promptTokenDetails": [{"modality": "AUDIO", "tokenCount": 8}]}',
        (9, 0, 0, 0), {"input_audio_tokens": 8}),
    "openai's agents sdk": (
        """{"requests": 1, "input_tokens": 100, "input_tokens_details": {"cached_tokens": 80},
            "output_tokens": 5, "request_usage_entries": [{"input_tokens": 100, "output_tokens": 5,
            "total_tokens": 105, "input_tokens_details": {"cached_tokens": 80}}]}""",
        (20, 80, 0, 5), {}),
    "xai's own sdk": (
        """{"prompt_tokens": 100, "cached_prompt_text_tokens": 80, "completion_tokens": 15,
            "reasoning_tokens": 10}""",
        (20, 80, 0, 25), {}),
    "gemini's documents and tools": (
        """{"promptTokenCount": 30, "toolUsePromptTokenCount": 4, "promptTokensDetails":
            [{"modality": "IMAGE", "tokenCount": 10},
             {"modality": "DOCUMENT", "tokenCount": 20}]}""",
        (34, 0, 0, 0), {"input_image_tokens": 30, "input_tool_tokens": 4}),
}  # fmt: skip


def test_shapes(host):
    events = priced(host, [model_call(SONNET, json.loads(row[0])) for row in SHAPES.values()])
    got = [
        (counts(e["usage"]), e["usage"].get("units", {}), e["usage"].get("doubt")) for e in events
    ]
    assert dict(zip(SHAPES, got, strict=True)) == {
        name: (*row[1:], None) for name, row in SHAPES.items()
    }


@pytest.mark.parametrize(
    ("native", "attributes", "expected", "key"),
    [
        (
            {
                "prompt_tokens": 5,
                "completion_tokens": 1,
                "prompt_tokens_details": {"cached_tokens": 6},
            },
            usage(5, 1, 6),
            (5, 6, 0, 1),
            "cache_read_tokens",
        ),
        (
            {"input_tokens": 5, "output_tokens": 1, "reasoning_tokens": 9},
            {**usage(5, 1, 0), "gen_ai.usage.reasoning.output_tokens": 9},
            (5, 0, 0, 10),
            "reasoning_tokens",
        ),
        (
            {"input_tokens": 5, "output_tokens": 1, "total_tokens": 50},
            {**usage(5, 1, 0), "gen_ai.usage.total_tokens": 50},
            (5, 0, 0, 1),
            "total_tokens",
        ),
    ],
)
def test_events_and_spans_get_the_same_repair(host, native, attributes, expected, key):
    [event] = priced(host, [model_call(SONNET, native)])
    [span] = of_type(run_requests(host, [export([chat(1, attributes)])]), "ModelCallComplete")
    for call in (event, span):
        assert (counts(call["usage"]), call["cost_source"]) == (expected, "guessed")
        assert call["cost_note"] == f"counts disagree: {key}"


def test_a_spans_usage_attributes_are_all_accounted_for(host):
    more = [
        {"gen_ai.usage.details.hologram_tokens": 3},
        {"llm.token_count.prompt_details.hologram": 2.5},
        {"ai.usage.holograms": "3"},
        {"gen_ai.usage.holograms": 0, "gen_ai.usage.queue_time": 0.5, "llm.usage.total_tokens": 12},
    ]
    spans = [chat(n + 1, {**usage(10, 2, 0), **pairs}) for n, pairs in enumerate(more)]
    calls = of_type(
        run_requests(host, [export([*spans, chat(9, usage(10, 1))])]), "ModelCallComplete"
    )
    assert [call.get("cost_note") for call in calls] == [
        "unknown count: details.hologram_tokens",
        "unknown count: prompt_details.hologram",
        "unknown count: holograms",
        None,
        "missing count: cache_read_tokens",
    ]


def test_a_note_is_short_and_stays_text(host):
    keys = ['a"\n\x1b[2J<b>', "é" * 5000]
    first, second = priced(host, [model_call(usage={"input_tokens": 1, key: 1}) for key in keys])
    assert first["cost_note"] == 'unknown count: a"??[2J<b>'
    assert second["cost_note"] == "unknown count: " + "é" * 48


def test_more_unknown_counts_than_fit_are_a_guess(host):
    many = {f"count{n}": 1 for n in range(1000)}
    [event] = priced(host, [model_call(usage={"input_tokens": 1000, **many})])
    assert (cost(event), len(event["usage"]["units"])) == (("0.0025", "guessed"), 64)


def test_output_without_a_count_of_input_is_a_guess(host):
    [event] = priced(host, [model_call(usage={"input_tokens": None, "output_tokens": 1000})])
    assert (cost(event), event["cost_note"]) == (("0.01", "guessed"), "missing count: input_tokens")


def test_nova_sonics_details_do_not_lose_the_call(host):
    details = {"total": {"input": {"speechTokens": 9}}}
    [event] = priced(host, [model_call(usage={"totalInputTokens": 9, "details": details})])
    assert event["cost_note"] == "unknown count: details.total.input.speechTokens"


def test_only_unknown_counts_are_no_price(host):
    [event] = priced(host, [model_call(usage={"holograms": 3})])
    assert (cost(event), event["cost_note"]) == ((None, "unpriced"), "unknown count: holograms")


def test_iterations_are_priced_apart_and_by_their_own_model(host):
    def turn(kind, tokens, **more):
        return {"type": kind, "input_tokens": tokens, "output_tokens": 0, **more}

    def call(*others):
        iterations = [*others, turn("message", 150_000)]
        shape = {"input_tokens": 150_000, "output_tokens": 0, "iterations": iterations}
        return model_call("claude-sonnet-4-5", shape)

    compacted, advised, unknown = priced(
        host,
        [
            call(turn("compaction", 150_000)),
            call(turn("advisor_message", 1000, model="claude-opus-4-6")),
            call(turn("advisor_message", 1000, model="nobody")),
        ],
    )
    assert (cost(compacted), compacted["usage"]["input_tokens"]) == (("0.9", "computed"), 300_000)
    assert cost(advised) == ("0.455", "computed")
    assert (cost(unknown), unknown["cost_note"]) == (
        ("0.45", "guessed"),
        "no price for model: nobody",
    )


def test_a_price_file_can_bring_a_new_shape(host):
    mappings = [
        {"path": "read", "dest": "input_tokens"},
        {
            "path": [
                "saved",
                {"type": "array-match", "field": "type", "match": {"equals": "hot"}},
                "n",
            ],
            "dest": "cache_read_tokens",
        },
    ]
    rates = {"input_mtok": 2, "cache_read_mtok": 1}
    provider = {
        "id": "acme", "name": "Acme", "api_pattern": "acme",
        "extractors": [{"root": "usage", "mappings": mappings}],
        "models": [{"id": "m", "match": {"equals": "m"}, "prices": rates}],
    }  # fmt: skip
    (host.folder / "acme.json").write_text(json.dumps([provider]))
    shape = {"read": 3_000_000, "saved": [{"type": "hot", "n": 1_000_000}]}
    [event] = priced(
        host, [model_call("m", shape, provider="acme")], "[prices]\nfile = acme.json\n"
    )
    assert (cost(event), counts(event["usage"])) == (
        ("5", "computed"),
        (2_000_000, 1_000_000, 0, 0),
    )


def test_your_own_rates_beat_an_estimate_but_not_a_bill(host):
    def costing(number, key, model):
        return chat(number, {**usage(1000, 0, 0), "gen_ai.request.model": model, key: 0.25})

    spans = [
        costing(1, "operation.cost", "claude-sonnet-4-5"),
        costing(2, "operation.cost", "claude-opus-4-6"),
        costing(3, "operation.cost", "nobody"),
        costing(4, "gen_ai.usage.cost", "claude-sonnet-4-5"),
        costing(5, "gen_ai.cost.total_cost", "nobody"),
    ]
    record = log(
        "claude_code.api_request",
        {
            "model": "claude-sonnet-4-5",
            "input_tokens": 1000,
            "output_tokens": 0,
            "cache_read_tokens": 0,
            "cost_usd": 0.25,
        },
    )
    requests = [export(spans), export([record], "logs", resource={"service.name": "cli"})]
    events = run_requests(host, requests, "[price claude-sonnet-4-5]\ninput = 1\n")
    calls = of_type(events, "ModelCallComplete")
    own, stands = ("0.001", "computed"), ("0.25", "reported")
    assert list(map(cost, calls)) == [own, stands, ("0.25", "guessed"), stands, stands, own]
    assert (calls[0]["reported_cost_usd"], calls[2]["cost_note"]) == (
        0.25,
        "producer's estimate: nobody",
    )


def test_a_cost_inside_the_usage(host):
    tokens = {"prompt_tokens": 1000}
    events = [
        model_call(usage={**tokens, "cost": {"total_cost": 0.5, "request_cost": 0.1}}),
        model_call(usage={**tokens, "cost_in_usd_ticks": 5_000_000_000}),
        model_call(
            usage={
                **tokens,
                "cost": 0.1,
                "is_byok": True,
                "cost_details": {"upstream_inference_cost": 0.4},
            }
        ),
        model_call(usage={**tokens, "cost": 0.1}, cost_usd=0.5),
        model_call(usage={**tokens, "cost": 0.1, "is_byok": True}),
    ]
    assert list(map(cost, priced(host, events))) == [("0.5", "reported")] * 4 + [
        ("0.0025", "computed")
    ]


def test_a_run_adds_units_up_and_says_why_it_is_a_guess(host):
    heard = model_call("whisper-1", {"seconds": 1.25}, agent_id="r", provider="openai")
    run = priced(host, [heard, heard, model_call("nobody", agent_id="r"), run_end()])[-1]
    assert run["total_usage"]["units"] == {"audio_seconds": "2.5"}
    assert (cost(run), run["cost_note"]) == (
        ("0.00025", "guessed"),
        "run has guessed or unpriced calls",
    )


FULL = {
    "input_tokens": 10, "output_tokens": 1, "speed": "fast", "holograms": 1.5, "total_tokens": 99,
    "iterations": [{"type": "compaction", "input_tokens": 7}],
}  # fmt: skip


def test_filters_read_units_conditions_and_notes(host):
    when = 'usage.units.holograms > 1 and usage.conditions.speed == "fast" and cost_note != null'
    events = [model_call(SONNET, FULL, id="a"), model_call(id="b")]
    assert [event["id"] for event in priced(host, events, f"when = {when}\n")] == ["a"]


@pytest.mark.parametrize("headers", ["plugin-api", "tests/abi/1.0"])
def test_a_plugin_can_emit_a_copy_of_a_call(host, headers):
    source = Path(__file__).parent / "data/usage/copier.c"
    compile_plugin(source, host.folder / "copier.so", headers=ROOT / headers)
    host.configure("[plugin copier]\nuse = copier.so\n[plugin jsonl]\nfile = -\n")
    call, copied = parse_lines(host.run([model_call(SONNET, FULL)]).stdout, parse_float=Decimal)
    assert (counts(copied["usage"]), cost(copied)) == (counts(call["usage"]), cost(call))
    assert (copied["usage"] == call["usage"]) == (headers == "plugin-api")
    assert copied["cost_note"] == (
        call["cost_note"] if headers == "plugin-api" else "usage marked unsure"
    )


def test_the_python_client_sends_and_gets_units(host, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "plugin-api/python/src")
    from signalbus import ModelCallComplete, Usage, _decode, _encode

    sent = Usage(input_tokens=10, units={"holograms": 1.5}, conditions={"speed": "fast"})
    fields = _encode.fields_of(ModelCallComplete(model=SONNET, usage=sent))
    host.configure("[plugin jsonl]\nfile = -\n")
    [line] = parse_lines(host.run(json.dumps(fields, default=vars)).stdout)
    got = _decode._Builder(ModelCallComplete).build(line)
    assert (got.usage, got.cost_note) == (sent, "unknown count: holograms")


def test_status_lists_the_notes_with_their_cure(host):
    guessed = model_call(usage={"input_tokens": 1000, "holograms": 1})
    host.configure("[plugin jsonl]\nfile = out").start().post(
        [guessed, guessed, model_call(usage=None)]
    )
    text = host.command("status").stdout
    assert "2 calls, guessed at $0.005: unknown count: holograms\n  cure: " in text
    assert "1 call, unpriced: no usage\n  cure: " in text


def test_all_of_a_usage_reaches_a_central_host(make_host, tmp_path):
    archive = "[plugin jsonl]\nfile = out\non = ModelCallComplete\n"
    edge, central = make_host("edge"), make_host("central")
    with Node(tmp_path / "node") as node:
        edge.configure(node.start().section("nats-out") + archive).start()
        edge.post([model_call(SONNET, FULL)])
        edge.drain()
        central.configure(node.section("nats-in") + archive).start()
        [got], [sent] = wait_for(lambda: central.read_json("out")), edge.read_json("out")
    assert {"units", "conditions", "parts", "doubt"} <= got["usage"].keys()
    assert (got["usage"], got["cost_note"]) == (sent["usage"], sent["cost_note"])
