"""What a call and a run cost with the bundled prices and no settings."""

import json
from decimal import Decimal

import pytest
from harness import parse_lines

JSONL = "[plugin jsonl]\nfile = -\n"
NOON = "2026-10-20T12:00:00Z"
USAGE = {"input_tokens": 1000, "output_tokens": 100}
COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def model_call(model="gpt-4o", usage=USAGE, **fields):
    return {"type": "ModelCallComplete", "ts": NOON, "model": model, "usage": usage, **fields}


def run_end(**fields):
    return {"type": "AgentRunComplete", "ts": NOON, "agent_id": "r", **fields}


def as_lauren(event):
    return {"signal_type" if key == "type" else key: value for key, value in event.items()}


def priced(host, events, sections=""):
    """The events as plugins get them, with costs as exact text. They must also read back."""
    host.configure(JSONL + sections)
    written = host.run(events).stdout
    assert host.run(written).stdout == written
    return parse_lines(written, parse_float=lambda text: f"{Decimal(text).normalize():f}")


def cost(event):
    figure = event.get("cost_usd", event.get("total_cost_usd"))
    return None if figure is None else str(figure), event["cost_source"]


def costs(host, events, sections=""):
    return [cost(event) for event in priced(host, events, sections)]


def counts(usage):
    return tuple(usage[name] for name in COUNTS)


UNPRICED = (None, "unpriced")


def test_a_reported_cost_wins_and_zero_is_not_one(host):
    events = [model_call(cost_usd=0.002), model_call(cost_usd=0.0), model_call()]
    computed = ("0.0035", "computed")
    assert costs(host, events) == [("0.002", "reported"), computed, computed]


def test_absent_usage_is_unpriced_and_zero_usage_is_free(host):
    usages = [None, {}, {"total_tokens": 5}, {"input_tokens": 0}]
    assert costs(host, [model_call(usage=usage) for usage in usages]) == [
        *[UNPRICED] * 3,
        ("0", "computed"),
    ]


def test_a_cost_too_large_for_an_event_is_unpriced(host):
    huge = dict.fromkeys([*COUNTS, "web_searches"], 10**15)
    events = [model_call(usage=huge), model_call(usage={"input_tokens": 3 * 10**12})]
    assert costs(host, events) == [UNPRICED, ("7500000", "computed")]


def test_a_model_that_is_billed_by_the_second_is_unpriced(host):
    assert costs(host, [model_call("whisper-1")]) == [UNPRICED]


def test_a_count_with_no_rate_makes_a_guess(host):
    event = model_call("deepseek-chat", {"web_searches": 1, "input_tokens": 1})
    assert costs(host, [event])[0][1] == "guessed"


def test_one_hour_cache_writes_have_their_own_rate(host):
    usage = {"cache_write_tokens": 1_000_000, "cache_write_1h_tokens": 400_000}
    assert costs(host, [model_call("claude-opus-4-6", usage)]) == [("7.75", "computed")]


def test_reasoning_has_its_own_rate_where_there_is_one(host):
    usage = {"output_tokens": 1000, "reasoning_tokens": 400}
    event = model_call("sonar-deep-research", usage, provider="perplexity")
    assert costs(host, [event]) == [("0.006", "computed")]


def test_service_tiers(host):
    usage = {"input_tokens": 1000, "output_tokens": 1000}
    tiers = ["default", "priority", "Flex", "batch", "standard", "scale"]
    events = [model_call("gpt-5.4", usage, service_tier=tier) for tier in tiers]
    events.append({**events[3], "ts": "2026-09-01T00:00:00Z"})
    assert costs(host, events) == [
        ("0.0175", "computed"),
        ("0.035", "computed"),
        ("0.00875", "computed"),
        ("0.00875", "computed"),
        ("0.0175", "computed"),
        ("0.0175", "guessed"),
        ("0.0175", "guessed"),
    ]


def test_deepseek_peak_hours_that_the_file_gets_wrong_are_guesses(host):
    times = ["10-16T02", "10-17T02", "10-18T07", "10-19T02", "10-17T12", "08-14T02", "08-17T02"]
    events = [
        model_call("deepseek-v4-pro", {"input_tokens": 10**6}, ts=f"2026-{time}:00:00Z")
        for time in times
    ]
    peak, doubted, quiet = ("1.32", "computed"), ("1.32", "guessed"), ("0.66", "computed")
    assert costs(host, events) == [peak, doubted, doubted, peak, quiet, doubted, peak]


NAMES = """
computed  -                   claude-opus-4-1-20250805           anthropic:claude-opus-4-1
computed  -                   claude-3-5-sonnet-latest           anthropic:claude-3-5-sonnet
computed  -                   claude-3-5-sonnet-v2@20241022      anthropic:claude-3-5-sonnet
computed  -                   claude-opus-4-6[1m]                anthropic:claude-opus-4-6
computed  -                   gemini-1.5-flash-002               google:gemini-1.5-flash
computed  -                   gemini-2.5-flash-lite-preview-09-2025  google:gemini-2.5-flash-lite
computed  -                   deepseek-r1-0528                   deepseek:deepseek-r1
computed  -                   magistral-small-2509               mistral:magistral-small
computed  openai              ft:gpt-4o-2024-08-06:acme::abc     openai:ft:gpt-4o
computed  aws                 us.amazon.nova-lite-v1:0:300k      aws:amazon.nova-lite-v1:0
computed  azure.ai.openai     gpt-4o                             azure:gpt-4o
computed  azure_ai            gpt-4o                             azure:gpt-4o
computed  gcp.gen_ai          gemini-2.5-pro                     google:gemini-2.5-pro
computed  anthropic_vertex    claude-sonnet-4-5@20250929         google:claude-sonnet-4-5
computed  x_ai                grok-4.3                           x-ai:grok-4.3
computed  deepseek.chat       deepseek-chat                      deepseek:deepseek-chat
guessed   -                   claude-opus-4-10                   anthropic:claude-opus-4-1
guessed   -                   claude-opus-4-10-2027-01-01        anthropic:claude-opus-4-1
guessed   -                   claude-sonnet-4-5-turbo            anthropic:claude-sonnet-4-5
guessed   -                   gemini-3.6-flash-lite              google:gemini-3.6-flash
guessed   -                   deepseek-r1:7b                     deepseek:deepseek-r1
guessed   azure               o4-mini-deep-research              azure:o4-mini
guessed   google              my-claude-3-haiku                  google:claude-3-haiku
guessed   -                   gpt-4o-2027-01-15                  openai:gpt-4o
guessed   -                   models/gemini-2.5-pro              google:gemini-2.5-pro
guessed   -                   openai/gpt-4o-mini                 openai:gpt-4o-mini
guessed   -                   us.amazon.nova-pro-v1:0            aws:amazon.nova-pro-v1:0
guessed   -                   computer-use-preview               openai:computer-use
unpriced  -                   gpt-4o-ultra                       -
unpriced  ollama              gpt-4o                             -
unpriced  aws                 arn:aws:bedrock:us-east-1:1:application-inference-profile/abc  -
"""


def test_only_a_real_spelling_is_computed(host):
    rows = [
        [None if word == "-" else word for word in line.split()]
        for line in NAMES.strip().splitlines()
    ]
    events = priced(host, [model_call(model, provider=provider) for _, provider, model, _ in rows])
    got = [[e["cost_source"], e.get("provider"), e["model"], e.get("priced_as")] for e in events]
    assert got == rows


def test_text_that_cannot_be_a_name_is_unpriced(host):
    models = ["gpt-4o\0x", "claude-3-haiku" + "x" * 100_000, "", "é" * 200]
    assert costs(host, [model_call(model) for model in models]) == [UNPRICED] * 4


def test_an_unknown_model_is_warned_about_once(host):
    host.configure(JSONL)
    events = [model_call("my-finetune-v2")] * 1000
    done = host.run([*events, model_call("billed", cost_usd=1), model_call("silent", None)])
    assert [cost(event) for event in parse_lines(done.stdout)[:1000]] == [UNPRICED] * 1000
    assert done.stderr.count("no price") == done.stderr.count('"my-finetune-v2"') == 1


def test_junk_names_give_few_short_warnings_and_leave_known_ones_priced(host):
    host.configure(JSONL)
    names = [f"{n}\n{'x' * 500}" if n % 100 else "gpt-4o" for n in range(10_000)]
    done = host.run(map(model_call, names))
    sources = [event["cost_source"] for event in parse_lines(done.stdout)]
    assert sources == ["computed" if name == "gpt-4o" else "unpriced" for name in names]
    assert done.stderr.count("no price") == 21
    assert max(map(len, done.stderr.splitlines())) < 300


# The API's object; then uncached input, cache reads, cache writes and output; then the cost.
SHAPES = {
    "anthropic": (
        "claude-sonnet-4-5",
        """{"input_tokens": 5, "cache_read_input_tokens": 128955, "output_tokens": 0,
            "cache_creation_input_tokens": 1253, "service_tier": "standard",
            "cache_creation": {"ephemeral_5m_input_tokens": 1253, "ephemeral_1h_input_tokens": 0},
            "server_tool_use": null}""",
        (5, 128955, 1253, 0),
        "0.04340025",
    ),
    "anthropic batch with a one-hour cache and a search": (
        "claude-opus-4-6",
        """{"input_tokens": 1000, "cache_creation_input_tokens": 3000, "output_tokens": 100,
            "cache_read_input_tokens": null, "service_tier": "batch",
            "cache_creation": {"ephemeral_5m_input_tokens": 2000,
                               "ephemeral_1h_input_tokens": 1000},
            "server_tool_use": {"web_search_requests": 1}}""",
        (1000, 0, 3000, 100),
        "0.025",
    ),
    "bedrock": (
        "claude-opus-4-6",
        """{"inputTokens": 100, "outputTokens": 10, "totalTokens": 4110,
            "cacheReadInputTokens": 1000, "cacheWriteInputTokens": 3000,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 1000},
                             {"ttl": "5m", "inputTokens": 2000}]}""",
        (100, 1000, 3000, 10),
        "0.02375",
    ),
    "openai chat": (
        "gpt-4o",
        """{"prompt_tokens": 2000, "completion_tokens": 300, "total_tokens": 2300,
            "prompt_tokens_details": {"cached_tokens": 1920, "audio_tokens": 0},
            "completion_tokens_details": {"reasoning_tokens": 200, "audio_tokens": 0,
                "accepted_prediction_tokens": 0, "rejected_prediction_tokens": 0}}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "openai responses": (
        "gpt-4o",
        """{"input_tokens": 2000, "input_tokens_details": {"cached_tokens": 1920},
            "output_tokens": 300, "output_tokens_details": {"reasoning_tokens": 200},
            "total_tokens": 2300}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "xai chat": (
        "gpt-4o",
        """{"prompt_tokens": 2000, "completion_tokens": 100, "total_tokens": 2300,
            "prompt_tokens_details": {"cached_tokens": 1920},
            "completion_tokens_details": {"reasoning_tokens": 200}}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "deepseek": (
        "gpt-4o",
        """{"prompt_tokens": 2000, "completion_tokens": 300, "total_tokens": 2300,
            "prompt_cache_hit_tokens": 1920, "prompt_cache_miss_tokens": 80}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "langchain": (
        "gpt-4o",
        """{"input_tokens": 2000, "output_tokens": 300, "total_tokens": 2300,
            "input_token_details": {"cache_read": 1920, "audio": 0},
            "output_token_details": {"reasoning": 200}}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "vercel": (
        "gpt-4o",
        """{"inputTokens": 2000, "outputTokens": 300, "totalTokens": 2300,
            "inputTokenDetails": {"noCacheTokens": 80, "cacheReadTokens": 1920},
            "outputTokenDetails": {"textTokens": 100, "reasoningTokens": 200}}""",
        (80, 1920, 0, 300),
        "0.0056",
    ),
    "gemini": (
        "gemini-3-pro-preview",
        """{"promptTokenCount": 324, "candidatesTokenCount": 1364, "thoughtsTokenCount": 495,
            "totalTokenCount": 2183, "trafficType": "ON_DEMAND",
            "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 66},
                                    {"modality": "IMAGE", "tokenCount": 258}]}""",
        (324, 0, 0, 1859),
        "0.022956",
    ),
    "gemini's python sdk, with a cache and a tool": (
        "gemini-3-pro-preview",
        """{"prompt_token_count": 3000, "cached_content_token_count": 2000,
            "tool_use_prompt_token_count": 500, "candidates_token_count": 100,
            "thoughts_token_count": null, "traffic_type": null,
            "prompt_tokens_details": [{"modality": "TEXT", "token_count": 3000}]}""",
        (1500, 2000, 0, 100),
        "0.0046",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_providers_usage_counts_each_token_once(host, shape):
    model, usage, expected_counts, expected_cost = SHAPES[shape]
    [event] = priced(host, [model_call(model, json.loads(usage))])
    assert counts(event["usage"]) == expected_counts
    assert cost(event) == (expected_cost, "computed")


def test_vertex_names_the_tier_in_its_usage(host):
    usage = {"promptTokenCount": 1000, "trafficType": "ON_DEMAND_FLEX"}
    assert costs(host, [model_call("gpt-5.4", usage)]) == [("0.00125", "computed")]


def test_a_run_without_a_total_gets_the_sum_of_its_calls(host):
    calls = [
        model_call("gpt-4o", agent_id="r"),
        model_call("o3", {"input_tokens": 100, "output_tokens": 1000}, agent_id="r"),
        model_call("o3", agent_id="another"),
    ]
    run = priced(host, [*calls, run_end()])[-1]
    assert cost(run) == ("0.0117", "computed")
    assert counts(run["total_usage"]) == (1100, 0, 0, 1100)


def test_a_run_is_never_priced_from_its_usage(host):
    assert costs(host, [run_end(total_usage=USAGE, model="gpt-4o")]) == [UNPRICED]


def test_a_runs_own_total_stays(host):
    events = [model_call(agent_id="r"), run_end(total_cost_usd=0.5)]
    assert costs(host, events)[-1] == ("0.5", "reported")


def test_a_run_with_an_unpriced_call_is_a_guess(host):
    events = [model_call(agent_id="r"), model_call("mine", agent_id="r"), run_end()]
    assert costs(host, events)[-1] == ("0.0035", "guessed")


CACHED = {"input_tokens": 2000, "cache_read_tokens": 1000, "output_tokens": 100}
RAW = {
    "input_tokens": 100_000,
    "input_tokens_details": {"cached_tokens": 40_000},
    "output_tokens": 100,
}


@pytest.mark.parametrize(
    ("model", "usage", "uncached", "expected"),
    [
        ("gpt-4o-mini-2024-07-18", CACHED, 1000, ("0.000285", "computed")),
        ("gpt-5", RAW, 60_000, ("0.081", "computed")),
        ("claude-sonnet-4-5", CACHED, 2000, ("0.0078", "computed")),
        ("anthropic/claude-sonnet-4.5", CACHED, 1000, ("0.0048", "guessed")),
        ("gpt-4o", {**CACHED, "input_tokens": 10}, 10, ("0.002275", "computed")),
        ("claude-sonnet-4-5", {"input_tokens": 0, "output_tokens": 100}, 0, ("0.0015", "guessed")),
    ],
)
def test_lauren_ais_cost_is_worked_out_again(host, model, usage, uncached, expected):
    [event] = priced(host, [as_lauren(model_call(model, usage, cost_usd=0.25))])
    assert event["usage"]["input_tokens"] == uncached
    assert (cost(event), event["reported_cost_usd"]) == (expected, "0.25")


def test_lauren_ais_cost_is_a_guess_when_it_cannot_be_checked(host):
    zeros = {"input_tokens": 0, "output_tokens": 0, "provider_metadata": {}}
    events = [
        model_call("mine", CACHED, cost_usd=0.25),
        model_call(usage=None, cost_usd=0.25),
        model_call(usage=zeros, cost_usd=0.0),
        run_end(total_cost_usd=0.25),
    ]
    guessed = ("0.25", "guessed")
    assert costs(host, map(as_lauren, events)) == [guessed, guessed, UNPRICED, guessed]


def test_lauren_ais_run_total_is_replaced_by_its_calls(host):
    one = model_call(usage=CACHED, cost_usd=0.25, agent_id="r")
    doubled = {name: 2 * count for name, count in CACHED.items()}
    events = [one, one, run_end(total_cost_usd=0.5, total_usage=doubled, turns=2)]
    run = priced(host, map(as_lauren, events))[-1]
    assert (cost(run), run["reported_cost_usd"]) == (("0.0095", "computed"), "0.5")
    assert counts(run["total_usage"]) == (2000, 2000, 0, 200)


def test_a_replaced_total_stays_when_only_some_calls_are_read_back(host):
    one = model_call(cost_usd=0.25, agent_id="r")
    events = map(as_lauren, [one, one, run_end(total_cost_usd=0.5)])
    without_first = host.configure(JSONL).run(events).stdout.partition("\n")[2]
    assert costs(host, without_first)[-1] == ("0.007", "computed")
