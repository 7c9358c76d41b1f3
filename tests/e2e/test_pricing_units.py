"""Units beyond the token fields, conditions, and the notes on costs that are not sure."""

import json

import pytest
from test_pricing import cost, costs, model_call, priced

MINE = "[price mine]\ninput = 1\noutput = 2\ncache_read = 0.5\ninput_audio = 10\n"


def with_units(model, units, provider=None, **counts):
    return model_call(model, {"input_tokens": 0, **counts, "units": units}, provider=provider)


def under(model, provider=None, **conditions):
    usage = {"input_tokens": 10**6, "web_searches": 100, "conditions": conditions}
    return model_call(model, usage, provider=provider)


def noted(host, event, sections=""):
    [event] = priced(host, [event], sections)
    return *cost(event), event.get("cost_note")


def test_own_rates_for_any_unit(host):
    sections = "[price mine]\nAudio_Hours = 0.36\ninput_document_kpages = 2\noutput_image_mtok = 40"
    events = [
        with_units("mine", {"input_audio_seconds": 90.5}),
        with_units("mine", {"input_document_pages": 3, "input_annotated_document_pages": 1}),
        with_units("mine", {"output_image_tokens": 1000}, output_tokens=1000),
    ]
    assert costs(host, events, sections) == [
        (usd, "computed") for usd in ("0.00905", "0.006", "0.04")
    ]


def test_a_unit_that_only_a_new_file_defines(host):
    units = {"video_seconds": {"price_key": "video_minutes", "per": 60, "dimensions": {"f": "v"}}}
    model = {"id": "m", "match": {"equals": "m"}, "prices": {"video_minutes": 1}}
    table = {"units": units, "providers": [{"id": "acme", "models": [model]}]}
    (host.folder / "prices.json").write_text(json.dumps(table))
    events = [with_units(name, {"video_seconds": 20}, "acme") for name in ("m", "mine")]
    assert costs(host, events, "[prices]\nfile = prices.json\n[price mine]\nvideo_minutes = 2") == [
        ("0.333333333333", "computed"),
        ("0.666666666667", "computed"),
    ]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (
            with_units("gpt-4o", {"code_executions": 2}, input_tokens=1000),
            ("0.0025", "guessed", "no rate for unit: code_executions in openai:gpt-4o"),
        ),
        (
            with_units("gpt-4o", {"audio_seconds": 2}),
            (None, "unpriced", "no rate for unit: audio_seconds in openai:gpt-4o"),
        ),
        (
            model_call("whisper-1", {"input_tokens": 0}),
            (None, "unpriced", "missing count: audio_seconds in openai:whisper-1"),
        ),
        (
            model_call("gpt-4o", service_tier="scale"),
            ("0.0035", "guessed", "no rate for condition: service_tier=scale in openai:gpt-4o"),
        ),
        (
            model_call("nobodys", provider="openai"),
            (None, "unpriced", "no price for model: nobodys from openai"),
        ),
        (
            model_call("openai/gpt-4o"),
            ("0.0035", "guessed", "no provider for model: openai/gpt-4o as openai:gpt-4o"),
        ),
    ],
)
def test_a_note_names_what_is_at_fault(host, event, expected):
    assert noted(host, event) == expected


def test_cached_audio_with_no_rate_is_billed_once_and_guessed(host):
    units = {"input_audio_tokens": 600, "cache_audio_read_tokens": 100}
    event = with_units("mine", units, input_tokens=600, cache_read_tokens=400)
    note = "no rate for unit: cache_audio_read_tokens in config:mine"
    assert noted(host, event, MINE) == ("0.0053", "guessed", note)
    assert noted(host, event, MINE + "cache_audio_read = 2") == ("0.00545", "computed", None)


def test_an_overlap_is_sure_only_if_the_other_counts_settle_it(host):
    counts = {"input_tokens": 600, "cache_read_tokens": 400}
    events = [
        with_units("mine", {"input_audio_tokens": 500}, **counts),
        with_units("mine", {"input_audio_tokens": 500, "cache_text_read_tokens": 400}, **counts),
        with_units("mine", {"input_audio_tokens": 1000}, **counts),
    ]
    assert costs(host, events, MINE + "cache_audio_read = 2") == [
        ("0.0053", "guessed"),
        ("0.0053", "computed"),
        ("0.0068", "computed"),
    ]


def test_speed_and_geography(host):
    events = [
        under("claude-opus-5", speed="standard", inference_geo="global"),
        under("claude-opus-5", speed="fast"),
        under("claude-opus-5", inference_geo="us"),
        under("claude-opus-5", speed="fast", inference_geo="US"),
        under("claude-opus-4-5", inference_geo="us"),
        under("claude-opus-5", inference_geo="eu"),
        under("claude-opus-4-6", speed="fast"),
        under("claude-opus-5", inference_geo="fast"),
    ]
    sure = [(usd, "computed") for usd in ("6", "11", "6.5", "12", "6")]
    assert costs(host, events) == sure + [("6", "guessed")] * 3


def test_a_tier_discount_settles_any_condition_once(host):
    fast = under("claude-opus-4-6", speed="fast")
    events = [fast, {**fast, "service_tier": "fast"}]
    sections = "[price claude-opus-4-6]\ntier_discount.fast = -500%"
    assert costs(host, events, sections) == [("36", "computed")] * 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("input_adio = 1", 'did you mean "input_audio"?'),
        ("audio_seconds = 1", 'did you mean "audio_hours"?'),
        ("tier_discount = 5%", 'did you mean "tier_discount.NAME"?'),
        ("input = 1\ninput_mtok = 2", "input_mtok: the rate for input_tokens is set twice"),
    ],
)
def test_a_bad_rate_is_named(host, lines, message):
    assert message in host.configure("[price m]\n" + lines).command("check", status=2).stderr


def test_a_usage_that_is_silent_about_a_dearer_unit_is_a_guess(host):
    bare = {"input_tokens": 50, "output_tokens": 4000}
    text_in = bare | {"input_tokens_details": {"text_tokens": 50, "image_tokens": 0}}
    no_audio = {f"{side}_tokens_details": {"audio_tokens": 0} for side in ("input", "output")}
    rows = [
        ("gpt-image-1.5", bare, "output_image_tokens"),
        ("gpt-image-1.5", text_in, "output_image_tokens"),
        ("gpt-image-1.5", bare | no_audio, "output_image_tokens"),
        ("gpt-image-1.5", text_in | {"output_tokens_details": {"image_tokens": 3900}}, None),
        ("gpt-image-1", bare, "input_image_tokens"),
        ("gpt-image-1", text_in, None),
        ("gpt-4o-transcribe", bare, "input_audio_tokens"),
        ("gpt-audio", bare, "output_audio_tokens"),
        ("gpt-audio", bare | no_audio, None),
        ("gemini-2.5-flash-image", bare, "output_image_tokens"),
        ("gemini-3-flash-preview", bare, None),
        ("mistral-ocr-2503", {"pages_processed": 3}, None),
        ("mistral-ocr-2512", {"pages_processed": 3}, "input_annotated_document_pages"),
        ("mistral-ocr-2512", {"pages_processed": 3, "input_annotated_document_pages": 0}, None),
        ("mistral-ocr-2512", {"pages_processed": 3, "input_annotated_document_pages": 2}, None),
    ]
    events = priced(host, [model_call(model, usage) for model, usage, _ in rows])
    assert [event.get("cost_note") for event in events] == [
        unit and f"missing count: {unit} in {event['priced_as']}"
        for (_, _, unit), event in zip(rows, events, strict=True)
    ]


def test_a_count_of_none_is_kept_with_the_usage(host):
    pages = {"input_document_pages": 3, "input_annotated_document_pages": 0}
    [event] = priced(host, [with_units("mistral-ocr-2512", pages)])
    again = model_call("mistral-ocr-2512", event["usage"])
    assert noted(host, again) == ("0.006", "computed", None)


@pytest.mark.parametrize(
    ("event", "note", "cure"),
    [
        (
            model_call("mistral-ocr-2512", {"pages_processed": 3}),
            "missing count",
            "input_document_kpages = 3",
        ),
        (
            with_units("gpt-4o-audio-preview", {"output_audio_tokens": 9}, output_tokens=9),
            "no rate for unit: output_audio_tokens",
            "output_audio = 80",
        ),
        (
            model_call("sonar", {"prompt_tokens": 9}, provider="perplexity"),
            "doubtful rate: requests",
            "thousand_requests = 5",
        ),
    ],
)
def test_own_rates_settle_what_the_table_leaves_open(host, event, note, cure):
    assert noted(host, event)[2].startswith(note)
    assert noted(host, event, f"[price *]\n{cure}")[1:] == ("computed", None)
