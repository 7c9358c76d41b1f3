"""A call is one thing, however often it is seen, and what is learned later amends it."""

import itertools
import json
import random

import pytest
from amended import final, summed
from harness import Host, call, wait_for
from otlp_sender import agent, chat, log, of_type, send, span, span_id, tool, usage
from otlp_wire import export

ARCHIVE = """
[plugin jsonl]
file = events.jsonl
on = ModelCallStarted, ModelCallComplete, ModelCallFailed, ToolCallComplete, AgentRunComplete
[otlp]
labels = user=user.id
"""
CALL, RUN = "ModelCallComplete", "AgentRunComplete"
RICH, POOR = usage(100, 10, read=60), usage(100, 10)
ERROR = {"code": 2}
TRACE = f"{1:032x}"
PROXY = {"service.name": "proxy"}
MODEL = "claude-sonnet-4-5"


def answered(response, counts=RICH):
    return {**counts, "gen_ai.response.id": response}


def run_file(host, items, settings=""):
    (host.folder / "events.jsonl").unlink(missing_ok=True)
    host.configure(ARCHIVE, settings).run(list(items))
    return host.read_json("events.jsonl")


def served(host):
    host.drain()
    return host.read_json("events.jsonl")


def serve(host, requests, kill_before=()):
    host.configure(ARCHIVE).start()
    for number, request in enumerate(requests):
        if number in kill_before:
            host.kill()
            host.start()
        send(host, request)
    return served(host)


def singly(spans, **options):
    return [export([one], **options) for one in spans]


def whole(requests):
    return {"resourceSpans": [group for one in requests for group in one["resourceSpans"]]}


def figures(events):
    """All that must not depend on the order."""
    ended = final(events)
    names = {run["agent_id"]: run["agent_name"] for run in of_type(ended, RUN)}

    def family(event):
        keys = ("agent_id", "parent_agent_id", "root_agent_id")
        return [names.get(event.get(key), "") for key in keys], event.get("labels", {}).get("user")

    def listed(kind, *fields):
        rows = [[family(one), *map(one.get, fields)] for one in of_type(ended, kind)]
        return sorted(rows, key=repr)

    return {
        "calls": listed(CALL, "cost_usd", "cost_source", "usage", "service", "duration_ms"),
        "failures": listed("ModelCallFailed"),
        "tools": listed("ToolCallComplete"),
        "runs": listed(RUN, "total_cost_usd", "cost_source", "total_usage", "turns"),
        "agents": summed(events, "agent_name"),
    }


class Story:
    """Runs within runs, whose calls are each seen in several ways."""

    def __init__(self, chance):
        self.chance = chance
        self.numbers = itertools.count(1)
        self.requests = []
        self.truth = {}
        self.clock = 0
        for trace in (1, 2):
            self.add_run(trace, 0, 0)

    def add(self, one, scope="framework", resource=None):
        self.requests.append(export([one], scope=scope, resource=resource))

    def add_call(self, name, trace, parent):
        number, start = next(self.numbers), self.clock
        self.clock += 1
        prompt, output = self.chance.randrange(200, 900), self.chance.randrange(2, 90)
        rich, poor = usage(prompt, output, read=100), usage(prompt, output)
        ways = self.chance.sample(["nested", "sibling", "proxy", "sdk"], self.chance.randrange(4))
        best = self.chance.choice(["own", *ways])
        response = {"gen_ai.response.id": f"msg_{number}"}

        def copy(way, more, depth, **place):
            during = (start + depth / 10, start + 1 - depth / 10)
            pairs = {**(rich if way == best else poor), **more}
            return chat(
                number if way == "own" else next(self.numbers), pairs, during=during, **place
            )

        if "proxy" in ways:
            self.add(copy("proxy", response, 4, trace=1000 + number), "litellm", PROXY)
        if "sdk" in ways:
            self.add(copy("sdk", {}, 3, trace=2000 + number), "sdk")
        if "nested" in ways:
            self.add(copy("nested", {}, 2, trace=trace, parent=number), "inner")
        if "sibling" in ways:
            self.add(copy("sibling", response, 1, trace=trace, parent=parent), "beside")
        self.add(copy("own", response, 0, trace=trace, parent=parent))
        count, cost = self.truth.get(name, (0, 0))
        self.truth[name] = count + 1, round(cost + ((prompt - 100) * 3 + 30 + output * 15) / 1e6, 9)

    def add_run(self, trace, parent, depth):
        number, start = next(self.numbers), self.clock
        name = f"agent-{number}"
        for _ in range(2):
            step = next(self.numbers)
            self.add_call(name, trace, step)
            if self.chance.random() < 0.3:
                self.add(chat(next(self.numbers), parent=step, trace=trace, status=ERROR))
            if depth < 2 and self.chance.random() < 0.5:
                asking = next(self.numbers)
                self.add_run(trace, asking, depth + 1)
                self.add(tool(asking, parent=step, trace=trace))
            self.add(span(step, parent=number, trace=trace))
        pairs = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        labels = {} if depth else {"user.id": f"user-{trace}"}
        self.add(span(number, {**pairs, **labels}, parent, trace, (start, self.clock)))


@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_sending_gives_the_same_figures(host, tmp_path_factory, seed):
    chance = random.Random(seed)
    story = Story(chance)
    requests = story.requests
    expected = figures(run_file(host, [whole(requests)]))
    assert expected["agents"] == story.truth
    assert {row[0][0][0]: (row[1], row[2]) for row in expected["runs"]} == {
        name: (cost, "computed") for name, (_, cost) in story.truth.items()
    }
    assert {row[0][1] for row in expected["calls"]} == {"user-1", "user-2"}

    shuffled = chance.sample(requests, len(requests))
    twice = chance.sample(requests * 2, 2 * len(requests))
    kills = chance.sample(range(1, len(twice)), 3)
    for sent, kill_before in ((requests, ()), (shuffled, ()), (twice, kills)):
        daemon = Host(tmp_path_factory.mktemp("daemon"))
        try:
            events = serve(daemon, sent, kill_before)
        finally:
            daemon.close()
        assert figures(events) == expected
        assert len(of_type(events, "ModelCallStarted")) == len(
            of_type(events, CALL) + of_type(events, "ModelCallFailed")
        )
    for archive in (events, chance.sample(events * 2, 2 * len(events))):
        assert figures(run_file(host, archive)) == expected


@pytest.mark.parametrize("seed", range(3))
def test_two_edges_that_each_saw_a_copy_make_one_call(host, seed):
    spans = [chat(2, answered("a", POOR), parent=1), agent(1, "forecaster")]
    first = serve(host, singly(spans))
    host.stop()
    second = run_file(host, [export([chat(9, answered("a"), during=(0.1, 0.9))], resource=PROXY)])
    both = random.Random(seed).sample(first + second, len(first + second))
    assert summed(run_file(host, both), "agent_name") == {"forecaster": (1, 0.000288)}


def test_the_first_copy_goes_at_once_and_the_second_amends_it(host):
    requests = [
        export([chat(1, answered("a", POOR))]),
        export([chat(2, answered("a"), trace=2, during=(0.1, 0.9))], resource=PROXY),
    ]
    _, first, amendment = serve(host, requests)
    assert (first["cost_usd"], first["cost_source"]) == (0.00045, "guessed")
    assert (amendment["amends"], amendment["revision"]) == (first["id"], 1)
    now = amendment["now"]
    assert (now["cost_usd"], now["cost_source"], now["service"]) == (0.000288, "computed", "shop")
    assert host.status()["otlp"]["repeated"] == 1


@pytest.mark.parametrize(("total", "count"), [((300, 30), 3), ((301, 30), 4), ((300, 31), 4)])
def test_a_call_far_above_others_is_dropped_if_it_is_their_sum(host, total, count):
    requests = []
    for trace, order in enumerate(itertools.permutations(range(4)), 1):
        options = {"trace": trace, "during": (100 * trace, 100 * trace + 1)}
        spans = [
            chat(1, usage(*total), **options),
            span(2, parent=1, **options),
            chat(3, usage(100, 10), parent=2, **options),
            chat(4, usage(200, 20), parent=2, **options),
        ]
        of_tool = [tool(5, parent=2, **options), chat(6, usage(7, 7), parent=5, **options)]
        requests += singly(of_tool + [spans[place] for place in order])
    events = serve(host, requests * 2, kill_before=(5, 70))
    assert len(of_type(final(events), CALL)) == 24 * count


def test_a_sum_gives_way_to_one_call_whichever_libraries_report_them(host):
    requests = []
    for trace, order in enumerate(itertools.permutations(range(3)), 1):
        options = {"trace": trace, "during": (100 * trace, 100 * trace + 1)}
        spans = [
            chat(1, usage(300, 30), **options),
            chat(2, usage(100, 10), parent=1, **options),
            chat(3, usage(200, 20), parent=1, **options),
        ]
        requests += [export([spans[place]], scope=f"library {place}") for place in order]
    calls = of_type(final(serve(host, requests)), CALL)
    assert sorted(one["usage"]["output_tokens"] for one in calls) == [10] * 6 + [20] * 6


def test_a_copy_that_joins_two_calls_withdraws_one(host):
    requests = [
        export([chat(1, RICH)], scope="outer"),
        export([chat(2, answered("a"), trace=2)], resource=PROXY),
        export([chat(3, answered("a"), trace=3)], scope="sdk"),
    ]
    events = serve(host, requests)
    assert (len(of_type(events, CALL)), summed(events, "model")) == (2, {MODEL: (1, 0.000288)})


@pytest.mark.parametrize("pairs", [RICH, answered("reused")])
@pytest.mark.parametrize("scopes", [["a"], ["a", "b"]])
def test_five_equal_calls_in_parallel_are_five(host, pairs, scopes):
    numbers = itertools.count(1)
    requests = [export([chat(next(numbers), pairs) for _ in range(5)], scope=one) for one in scopes]
    assert len(of_type(run_file(host, requests), CALL)) == 5


@pytest.mark.parametrize(
    ("pairs", "during"),
    [
        (answered("a"), (60, 61)),
        (answered("a", usage(500, 50)), (0, 1)),
        ({**answered("a"), "gen_ai.request.model": "claude-sonnet-4"}, (0, 1)),
        (answered("b"), (0, 1)),
    ],
)
def test_reports_that_disagree_are_two_calls(host, pairs, during):
    requests = [
        export([chat(1, answered("a"))]),
        export([chat(2, pairs, during=during)], scope="b"),
    ]
    assert len(of_type(run_file(host, requests), CALL)) == 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("poor", "count"), [(usage(40, 10), 1), (usage(41, 10), 2), (usage(40, 11), 2)]
)
def test_a_copy_may_leave_the_cached_input_out(host, poor, count, order):
    requests = [export([chat(1, RICH)]), export([chat(2, poor, trace=2)], scope="b")]
    calls = of_type(final(run_file(host, requests[::order])), CALL)
    assert len(calls) == count
    assert max(one["usage"]["cache_read_tokens"] for one in calls) == 60


def growing(output, **fields):
    counts = {"input_tokens": 1000, "output_tokens": output}
    return {"type": CALL, "id": "m", "model": MODEL, "agent_id": "r", "usage": counts, **fields}


@pytest.mark.parametrize("outputs", [(1, 50, 100), (100, 1, 50)])
def test_a_final_count_under_the_same_id_amends_the_call_and_its_run(host, outputs):
    first, *later = map(growing, outputs)
    events = run_file(host, [first, {"type": RUN, "id": "e", "agent_id": "r"}, *later])
    ended, run = final(events)
    assert (ended["cost_usd"], run["total_cost_usd"]) == (0.0045, 0.0045)


def test_a_runs_label_holds_for_its_calls_unless_they_have_their_own(host):
    calls = [growing(1), growing(1, id="n", labels={"user": "own"})]
    events = run_file(host, [*calls, {"type": RUN, "agent_id": "r", "labels": {"user": "ann"}}])
    assert [one["labels"]["user"] for one in of_type(final(events), CALL)] == ["ann", "own"]


def test_an_agent_id_that_is_used_again_starts_another_sum(host):
    end = {"type": RUN, "agent_id": "r"}
    items = [call(id=1, agent_id="r", cost_usd=1), {**end, "id": 1}]
    items += [call(id=2, agent_id="r", cost_usd=2), {**end, "id": 2}]
    assert [run["total_cost_usd"] for run in of_type(final(run_file(host, items)), RUN)] == [1, 2]


def test_a_producers_own_fields_of_these_names_still_work(host):
    when = 'extra.request_id == "q" and extra.process.pid == 7'
    events = [call(id=number, request_id="q", process={"pid": 7}) for number in (1, 2)]
    host.configure(f"[plugin jsonl]\nfile = own.jsonl\nwhen = {when}").run(events)
    assert [event["process"] for event in host.read_json("own.jsonl")] == [{"pid": 7}] * 2


def test_a_filter_sees_each_form_and_other_handlers_see_no_amendment(host):
    sections = """
[plugin named]
use = jsonl
file = named.jsonl
on = ModelCallComplete, Amendment
when = agent_name == "a"
[plugin exec]
command = tee all.jsonl
"""
    host.configure(sections).start()
    for request in singly([chat(2, cost=1, parent=1), agent(1, "a")]):
        send(host, request)
    host.drain()
    (amendment,) = host.read_json("named.jsonl")
    assert (amendment["was"], amendment["now"]["agent_name"]) == (None, "a")
    wait_for(lambda: RUN in host.read("all.jsonl"))
    assert "Amendment" not in host.read("all.jsonl")


@pytest.mark.parametrize("counts", list(itertools.permutations([RICH, POOR, {}])))
def test_nested_spans_are_one_call_with_the_fullest_usage(host, counts):
    spans = [chat(depth + 1, given, parent=depth) for depth, given in enumerate(counts)]
    events = run_file(host, [export(spans), *singly(spans[::-1])])
    assert len(of_type(events, CALL)) == 1
    assert summed(events, "model") == {MODEL: (1, 0.000288)}


@pytest.mark.parametrize("batch", [singly, lambda spans: singly(spans[::-1])])
def test_spans_that_are_other_calls_all_count(host, batch):
    spans = [
        # A span that retries, and then adds up two calls.
        chat(2, parent=1, status=ERROR),
        chat(3, POOR, cost=1, parent=1),
        chat(4, POOR, cost=2, parent=1),
        chat(1, usage(200, 20), cost=3),
        # A call under a tool under a call, and the same span id in another trace.
        chat(7, cost=4, parent=6),
        tool(6, parent=5),
        chat(5, cost=8),
        chat(5, cost=16, trace=2),
    ]
    ended = final(serve(host, batch(spans)))
    assert sorted(one["cost_usd"] for one in of_type(ended, CALL)) == [1, 2, 4, 8, 16]
    assert len(of_type(ended, "ModelCallFailed")) == 1


@pytest.mark.parametrize("order", [list, reversed])
def test_a_log_that_repeats_a_span_counts_once(host, order):
    ids = {"traceId": TRACE, "spanId": span_id(2)}
    record = log("gen_ai.client.inference.operation.details", {"gen_ai.usage.cost": 1}, **ids)
    requests = order([export([record], "logs"), export([chat(2, cost=1, parent=1)])])
    (one,) = of_type(final(serve(host, [*requests, export([agent(1, "a")])])), CALL)
    assert (one["agent_name"], one["duration_ms"], one["cost_usd"]) == ("a", 1000, 1)


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("current", [(2, 3), (1, 1), (0, 0)])
def test_a_log_with_a_response_id_may_have_the_id_of_any_span(host, current, order):
    records, spans = [], [agent(1, "a")]
    for number, current_span in enumerate(current, 2):
        pairs = {**answered(f"msg_{number}"), "gen_ai.request.model": MODEL}
        ids = {"traceId": TRACE, "spanId": span_id(current_span)} if current_span else {}
        records.append(log("gen_ai.client.inference.operation.details", pairs, **ids))
        spans.append(chat(number, pairs, parent=1))
    events = serve(host, order([export(records, "logs"), *singly(spans)]))
    assert summed(events, "agent_name") == {"a": (2, 0.000576)}


def test_the_root_takes_calls_whose_parents_were_filtered_out(host):
    spans = [chat(3, cost=1, parent=2), chat(5, cost=2, parent=4), agent(1, "root")]
    assert summed(serve(host, singly(spans)), "agent_name") == {"root": (2, 3)}


@pytest.mark.parametrize("order", [list, reversed])
def test_a_run_inside_one_of_its_own_name_is_one_run(host, order):
    spans = [chat(3, cost=1, parent=2), agent(2, "a", parent=1), agent(1, "a")]
    (run,) = of_type(final(serve(host, singly(order(spans)))), RUN)
    assert (run["total_cost_usd"], run.get("parent_agent_id")) == (1, None)


def test_spans_that_are_each_others_parents_do_no_harm(host):
    spans = [chat(1, parent=2), chat(2, parent=1), tool(3, parent=3), agent(4, "a", parent=5)]
    events = run_file(host, [export([*spans, agent(5, "b", parent=4)])])
    assert (len(of_type(events, CALL)), len(of_type(events, RUN))) == (1, 2)


@pytest.mark.parametrize("has_lists", [True, False])
def test_an_archive_of_the_first_release_gives_its_figures(host, has_lists):
    def traced(kind, number, end, seconds, **fields):
        place = {"id": number, "trace_id": "t", "span_id": number, "parent_span_id": "gone"}
        return {"type": kind, **place, "ts": 1.79e9 + end, "duration_ms": 1000 * seconds, **fields}

    def run(name, end, seconds, listed):
        more = {"adopted_span_ids": listed} if has_lists else {}
        return traced(RUN, name, end, seconds, agent_id=name, agent_name=name, **more)

    items = [
        traced(CALL, "1", 1, 1, agent_id="t", cost_usd=1),
        traced(CALL, "2", 4, 1, agent_id="t", cost_usd=2),
        run("inner", 5, 3, ["2"]),
        run("outer", 8, 8, ["1"]),
    ]
    host.configure(ARCHIVE).start()
    for item in items:
        host.post([item])
    assert summed(served(host), "agent_name") == {"outer": (1, 1), "inner": (1, 2)}


def in_session(number, cost):
    pairs = {"session.id": "s", "model": MODEL, "cost_usd": cost, "request_id": f"req_{number}"}
    return export([log("claude_code.api_request", pairs)], "logs")


def test_a_session_ends_with_the_input(host):
    (run,) = of_type(run_file(host, [in_session(1, 1), in_session(2, 2)]), RUN)
    assert (run["agent_id"], run["total_cost_usd"], run["stop_reason"]) == ("s", 3, "idle")


def test_a_quiet_session_ends_once_across_restarts_and_may_go_on(host):
    host.configure(ARCHIVE, "session_timeout = 1h").start()
    send(host, in_session(1, 1))
    assert not of_type(served(host), RUN)
    host.kill()
    host.configure(ARCHIVE, "session_timeout = 300ms").start()
    wait_for(lambda: of_type(served(host), RUN))
    host.kill()
    send(host.start(), in_session(2, 2))
    assert [run["total_cost_usd"] for run in of_type(final(served(host)), RUN)] == [3]


def test_past_the_memory_nothing_is_lost_and_a_total_says_so(host):
    filler = [call(id=number, cost_usd=0.001, note="x" * 200) for number in range(12000)]
    first, rest = chat(2, cost=1, parent=1), [chat(3, cost=2, parent=1), agent(1, "a")]
    host.configure(ARCHIVE, "call_memory = 1MiB").start()
    send(host, export([first]))
    host.post(filler)
    send(host, export([first, *rest]))
    events = served(host)
    assert summed(events, "agent_name") == {"": (12001, 13), "a": (1, 2)}
    assert [(run["total_cost_usd"], run["cost_source"]) for run in of_type(events, RUN)] == [
        (2, "guessed")
    ]


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_long_run_on_a_busy_host_keeps_its_calls(host, is_killed):
    host.configure("[plugin jsonl]\nfile = events.jsonl\non = AgentRunComplete").start()
    send(host, export([chat(3, cost=1, parent=2)]))
    for thousand in range(12):
        numbers = range(thousand * 1000, thousand * 1000 + 1000)
        host.post([call(id=number, note="x" * 2000) for number in numbers])
        if thousand == 1:
            send(host, export([span(2, parent=1)]))
    if is_killed:
        host.kill()
        host.start()
    send(host, export([chat(4, cost=2, parent=1), agent(1, "a")]))
    (run,) = final(served(host))
    assert run["total_cost_usd"] == 3 and run["cost_source"] != "guessed"


def reported(number, service, response="msg_01XFDUDYJgAACzvnptvVoYEL", **fields):
    told = {"id": number, "service": service, "response_id": response, "ts": 1.79e9}
    return {**growing(100), "agent_id": service, **told, **fields}


def crowd_out():
    return [call(id=f"filler-{number}", note="x" * 200) for number in range(4000)]


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_copy_of_a_forgotten_call_still_counts_once(host, is_killed):
    host.configure(ARCHIVE, "call_memory = 1MiB").start().post([reported(1, "proxy"), *crowd_out()])
    late = reported(2, "shop", ts=1.79e9 + 500)
    amendment = {"type": "Amendment", "service": "shop", "amends": 2, "revision": 1, "was": late}
    own = reported(3, "shop", response="another")
    rest = [{**amendment, "now": {**late, "agent_name": "a"}}, own]
    for events in [late], [*rest, {"type": RUN, "service": "shop", "agent_id": "shop"}]:
        if is_killed:
            host.kill()
            host.start()
        host.post(events)
    events = final(served(host))
    assert [one["id"] for one in of_type(events, CALL) if one["model"] == MODEL] == ["1", "3"]
    assert of_type(events, RUN)[0]["cost_source"] == "guessed"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"service": "proxy"}),
        ({}, {"ts": 1.79e9 + 3600}),
        ({}, {"usage": {"input_tokens": 7, "output_tokens": 100}}),
        ({"response": "chatcmpl-7"}, {"response": "chatcmpl-7"}),
    ],
)
def test_a_forgotten_call_hides_no_other_under_its_id(host, first, second):
    calls = [reported(1, "proxy", **first), reported(2, **{"service": "shop", **second})]
    events = run_file(host, [calls[0], *crowd_out(), calls[1]], "call_memory = 1MiB")
    assert summed(events, "model")[MODEL][0] == 2


@pytest.mark.parametrize(
    ("late", "count"),
    [
        ({}, 2),
        ({"library": "a"}, 3),
        ({"process": "q"}, 3),
        ({"ts": 1.79e9 + 10}, 3),
        ({"usage": {"input_tokens": 1000, "output_tokens": 99}}, 3),
    ],
)
def test_a_late_copy_without_an_id_is_known_by_its_process_counts_and_time(host, late, count):
    def told(number, library, output, **fields):
        return growing(output, id=number, library=library, process="p", ts=1.79e9) | fields

    early = [told(1, "a", 5), told(2, "b", 5), told(3, "a", 100)]
    last = told(4, "b", 100, ts=1.79e9 - 0.01) | late
    events = run_file(host, [*early, *crowd_out(), last], "call_memory = 1MiB")
    assert summed(events, "model")[MODEL][0] == count


def test_an_amendment_of_a_forgotten_call_goes_through_once(host):
    first, amendment = run_file(host, [growing(1), growing(100)])
    filler = [call(id=number, note="x" * 200) for number in range(6000)]
    events = run_file(host, [first, *filler, amendment, amendment], "call_memory = 1MiB")
    assert summed(events, "agent_id")["r"] == (1, 0.0045)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "field now: an amendment needs was, now or both"),
        ({"now": {"type": "Amendment"}}, "field now: expected null, or a call or a run"),
        ({"was": call(), "now": {"type": RUN}}, "field now: expected the same type as was"),
        ({"now": call(), "amends": None}, "field amends: expected the id"),
        ({"now": call(), "revision": 0}, "field revision: expected a number from 1 on"),
    ],
)
def test_a_bad_amendment_is_refused(host, fields, cause):
    line = json.dumps({"type": "Amendment", "amends": "m", "revision": 1, **fields})
    assert cause in host.configure(ARCHIVE).command("run", stdin=line.encode(), status=1).stderr
