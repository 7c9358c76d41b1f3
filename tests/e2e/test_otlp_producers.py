"""Recordings of real frameworks and CLIs: exact in calls, cost, runs and names, in any order."""

import functools
import json
import random
import re

import pytest
from otlp_sender import of_type, send
from otlp_wire import one_by_one
from producer_checks import RECORDINGS, check, load, replay

NAMES = sorted(path.name for path in RECORDINGS.iterdir())
SERVICE = re.compile(r'"key": "service.name", "value": {"stringValue": "([^"]*)"')


def singly(requests):
    return [single for request in requests for single in one_by_one(request)]


def shuffled(requests):
    singles = singly(requests)
    return random.Random(len(singles)).sample(singles, len(singles))


def twice(requests):
    return shuffled(requests) + requests


@functools.cache
def recording(name):
    """With its name before that of each service, so that one host can take all recordings."""
    requests, truth = load(RECORDINGS / name)
    text = json.dumps([requests, truth])
    for service in set(SERVICE.findall(text)):
        # Some producers repeat the service's name as their scope, provider or agent.
        text = text.replace(f'"{service}"', f'"{name}/{service}"')
    return json.loads(text)


@pytest.mark.parametrize("order", [list, singly, shuffled, twice])
def test_each_recording_gives_what_was_billed(host, order):
    results = replay(host, [request for name in NAMES for request in order(recording(name)[0])])
    for name in NAMES:
        print("Checking", name)
        own = [[one for one in part if one["service"].startswith(f"{name}/")] for part in results]
        check(*own, recording(name)[1])


def calls_of(host, name):
    events, _ = replay(host, recording(name)[0])
    return of_type(events, "ModelCallComplete")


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


def test_a_budget_stops_an_agent_whose_run_has_not_ended(host):
    requests, _ = load(RECORDINGS / "openai-agents-openinference-flushed")
    host.configure("[plugin budget]\nby = agent\nlimit = 0.001\n").start()
    at = int(requests[0]["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["endTimeUnixNano"])
    answers = []
    for request in requests:
        send(host, request)
        host.drain()
        query = f"/v1/budget?agent=forecaster&service=support&at={at // 10**9}"
        answers.append(host.request("GET", query)[0])
    assert answers == sorted(answers)
    assert (answers[0], answers[-3]) == (200, 429)
