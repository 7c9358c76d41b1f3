"""Recordings of real frameworks and CLIs: exact in calls, cost, runs and names, in any order."""

import random

import pytest
from otlp_sender import of_type
from otlp_wire import one_by_one
from producer_checks import RECORDINGS, check, load

NAMES = sorted(path.name for path in RECORDINGS.iterdir())


def singly(requests):
    return [single for request in requests for single in one_by_one(request)]


def shuffled(requests):
    singles = singly(requests)
    return random.Random(len(singles)).sample(singles, len(singles))


def twice(requests):
    return shuffled(requests) + requests


@pytest.mark.parametrize("order", [list, singly, shuffled, twice])
@pytest.mark.parametrize("name", NAMES)
def test_a_recording_gives_what_was_billed(host, name, order):
    requests, truth = load(RECORDINGS / name)
    check(host, order(requests), truth)


def calls_of(host, name):
    return of_type(check(host, *load(RECORDINGS / name)), "ModelCallComplete")


def test_a_span_completes_the_log_record_that_came_before_it(host):
    calls = calls_of(host, "openlit-openai")
    assert all(call["provider"] == "openai" and call["duration_ms"] > 50 for call in calls)


def test_a_sub_agent_is_tied_to_its_session(host):
    calls = calls_of(host, "claude-code")
    assert len({call["agent_id"] for call in calls}) == 2
    assert len({call.get("root_agent_id") or call["agent_id"] for call in calls}) == 1


def test_a_fallback_price_for_an_unknown_model_is_a_guess(host):
    assert [c["cost_source"] for c in calls_of(host, "claude-code-unknown-model")] == ["guessed"]


def test_codex_says_which_tier_it_used(host):
    assert [call["service_tier"] for call in calls_of(host, "codex-priority")] == ["priority"]
