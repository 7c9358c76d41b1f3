"""A second signalbus that reads the otlp plugin's spans ends with the same books."""

import os
import random
import signal
import time

import pytest
from harness import call, generated, wait_for
from ledger_tools import NOON, run_end
from otlp_sender import agent, chat, send, tool, usage
from otlp_wire import decode, export
from producer_checks import RECORDINGS, load
from relay_tools import BOOKS, accepted, assert_same_books
from webhook_server import Reply, WebhookServer

PRICES = "[price own-model]\ninput = 1\noutput = 2\n"
EARLY = "hold = 0s\nrun_wait = 0s\nmemory = 0"


@pytest.fixture
def second(make_host):
    return make_host("second").configure(BOOKS).start()


def relaying(host, second, more=""):
    return host.configure(
        f"{PRICES}{BOOKS}[plugin otlp]\nurl = http://127.0.0.1:{second.port}\n{more}"
    )


def every_kind_of_cost():
    tokens = {"input_tokens": 3000, "output_tokens": 90}
    usages = [
        ("own-model", tokens),
        ("nobody-lists-it", tokens),
        ("gpt-5", None),
        ("gpt-5", tokens | {"unsure": True}),
        ("gpt-5", tokens | {"strange_tokens": 7}),
        ("gpt-audio", tokens | {"units": {"input_audio_tokens": 1400}}),
        ("whisper-1", {"units": {"audio_seconds": 8.5}}),
        ("claude-opus-4-6", tokens | {"conditions": {"speed": "fast"}, "web_searches": 2}),
        ("claude-opus-4-6", tokens | {"cache_write_tokens": 9, "cache_write_1h_tokens": 4}),
        ("claude-opus-4-6", tokens | {"parts": [{"model": "claude-haiku-4-5", "input_tokens": 9}]}),
    ]
    common = {"agent_id": "r", "ts": NOON, "labels": {"team": "é\n"}}
    calls = [call(model=model, usage=used, cost_usd=None, **common) for model, used in usages]
    estimate = call(model="own-model", usage=tokens, cost_is_estimate=True, **common)
    return [*calls, estimate, call(service_tier="batch", **common), run_end(**common)]


def test_native_events(host, second):
    relaying(host, second).run(every_kind_of_cost())
    host.run(generated(500))
    second.drain()
    assert_same_books(host, second)
    sources = {event.get("cost_source") for event in second.read_json("events.jsonl")}
    assert sources >= {"reported", "computed", "guessed", "unpriced"}


def without_ids():
    tokens = {"input_tokens": 30, "output_tokens": 9}
    twin = call(ts=NOON, usage=tokens, response_id="resp_1", service="shop")
    traced = {"ts": NOON, "trace_id": "a" * 32}
    child = call(span_id="2" * 16, parent_span_id="1" * 16, **traced)
    return [twin, twin, child, run_end(agent_name="Coder", span_id="1" * 16, **traced)]


def test_events_without_an_id_are_neither_merged_nor_adopted(host, second):
    relaying(host, second).run(without_ids())
    second.drain()
    assert_same_books(host, second)


def test_a_daemons_events_without_an_id_all_arrive(host, second):
    relaying(host, second).start().post(without_ids() + [call(ts=NOON)] * 600)
    host.drain()
    host.stop()
    second.drain()
    assert_same_books(host, second)


def test_spans_that_come_back_count_once_also_after_a_restart(host):
    with WebhookServer(default=Reply(body=b"")) as server:
        host.configure(f"{BOOKS}[plugin otlp]\nurl = {server.url}\ncompression = none").start()
        host.post(without_ids())
        wait_for(lambda: len(accepted(server)) == 4)
        for _ in range(2):
            for posted in list(server.requests):
                send(host, decode(posted.body, "traces"))
            host.drain()
            host.stop()
            host.start()
    assert len(host.read_json("events.jsonl")) == 4


def test_a_file_of_spans_keeps_each_event_without_an_id(host, make_host):
    with WebhookServer(default=Reply(body=b"")) as server:
        host.configure(f"{BOOKS}[plugin otlp]\nurl = {server.url}\ncompression = none")
        host.run(without_ids())
    reader = make_host("reader").configure(BOOKS)
    reader.run([decode(posted.body, "traces") for posted in server.requests] * 2)
    assert_same_books(host, reader)


@pytest.mark.parametrize("options", ["", EARLY], ids=["held", "corrected"])
def test_real_producers(host, second, options):
    requests = [request for folder in sorted(RECORDINGS.iterdir()) for request in load(folder)[0]]
    relaying(host, second, options).run(requests)
    second.drain()
    assert_same_books(host, second)


def parts_of_trace(number):
    """Requests that amend one another: a proxy's copy, a sub-agent, and runs that come apart."""
    reply = {"gen_ai.response.id": f"msg_{number}"}
    spans = [
        ("proxy", chat(9, usage(100, 7, 20) | reply, parent=8, trace=number)),
        ("shop", chat(4, usage(100, 7) | reply, parent=1, trace=number)),
        ("shop", chat(3, usage(number, 2, 0), parent=2, trace=number)),
        ("shop", chat(6, usage(number, 2, 0), parent=3, trace=number)),
        ("shop", tool(5, parent=2, trace=number)),
        ("shop", agent(2, "helper", parent=1, trace=number)),
        ("shop", agent(1, "lead", trace=number)),
    ]
    return [export([span], resource={"service.name": name, "team": name}) for name, span in spans]


@pytest.mark.parametrize(
    "options", ["hold = 200ms\nmemory = 40KiB", EARLY], ids=["held", "corrected"]
)
def test_through_kills(host, second, options, long):
    chance = random.Random(1)
    requests = [part for number in range(1, 400 if long else 30) for part in parts_of_trace(number)]
    chance.shuffle(requests)
    relaying(host, second, options).start()
    for number, request in enumerate(requests):
        send(host, request)
        time.sleep(0.003)
        if number % 90 == 25:
            os.kill(wait_for(lambda: host.plugin("otlp")["pid"]), signal.SIGKILL)
        elif number % 30 == 25:
            victim = host if number % 90 == 55 else second
            victim.kill()
            victim.start()
    host.drain()
    host.stop()
    second.drain()
    assert_same_books(host, second)
