"""Where a producer counts wrongly, the cost is put right or says why it may not be."""

import itertools

import pytest
from amended import final
from otlp_sender import START_NS, chat, log, of_type, run_requests, span, usage
from otlp_wire import export

ADK, OPENLLMETRY = "gcp.vertex.agent", "opentelemetry.instrumentation.anthropic"
GEMINI = {"gen_ai.request.model": "gemini-2.5-flash"}
REASONING = {"gen_ai.usage.reasoning.output_tokens": 40}
ESTIMATE = {"gen_ai.usage.cost": 9}
DOUBTFUL = "doubtful count: output_tokens"


def outcomes(host, requests):
    calls = of_type(final(run_requests(host, requests)), "ModelCallComplete")
    assert all(
        one["cost_source"] == ("guessed" if "cost_note" in one else "computed") for one in calls
    )
    return [(one["usage"]["output_tokens"], one.get("cost_note")) for one in calls]


def test_each_known_miscount_is_repaired_only_where_it_happens(host):
    def asked(model):
        return {"gen_ai.request.model": model, **REASONING}

    studio, vertex = (f"openlit.instrumentation.{api}" for api in ("google_ai_studio", "vertexai"))
    second_output = {"llm.token_count.completion": 60}
    cases = [
        (ADK, asked("gpt-5-mini"), (60, DOUBTFUL)),
        (ADK, asked("gemini/gemini-2.5-flash"), (60, DOUBTFUL)),
        (ADK, asked("gpt-5-mini") | {"gen_ai.usage.reasoning.output_tokens": 70}, (100, None)),
        (ADK, asked("gemini-2.5-flash"), (100, None)),
        (ADK, asked("claude-sonnet-4-5"), (100, None)),
        ("other", asked("gpt-5-mini"), (100, None)),
        (OPENLLMETRY, {"gen_ai.is_streaming": True}, (100, DOUBTFUL)),
        (OPENLLMETRY, {"gen_ai.is_streaming": False}, (100, None)),
        (studio, GEMINI | ESTIMATE | {"gen_ai.usage.reasoning_tokens": 40}, (140, None)),
        (studio, GEMINI | REASONING, (100, None)),
        (vertex, GEMINI | ESTIMATE, (100, "missing count: output_tokens")),
        ("other", second_output | {"llm.token_count.total": 1060}, (60, None)),
        ("other", second_output, (100, "counts disagree: output_tokens")),
    ]
    requests = [
        export(
            [chat(number, usage(1000, 100, read=0) | pairs, during=(number, number + 0.5))],
            scope=scope,
        )
        for number, (scope, pairs, _) in enumerate(cases, 1)
    ]
    assert outcomes(host, requests) == [expected for *_, expected in cases]


def test_a_total_that_leaves_thoughts_out_makes_a_guess(host):
    counts = {"promptTokenCount": 10, "candidatesTokenCount": 60, "thoughtsTokenCount": 40}
    calls = [
        {
            "type": "ModelCallComplete",
            "model": "gemini-2.5-flash",
            "usage": counts | {"totalTokenCount": total},
        }
        for total in (110, 70)
    ]
    assert outcomes(host, calls) == [(100, None), (100, "counts disagree: total_tokens")]


def copy(scope, output, more=None):
    pairs = usage(1000, output, read=0) | {"gen_ai.response.id": "r"} | (more or {})
    return scope, pairs


ENDED = {"gen_ai.response.finish_reasons": ["stop"]}


@pytest.mark.parametrize(
    ("copies", "expected"),
    [
        ([copy("a", 1), copy("b", 100, ENDED)], (100, None)),
        (
            [copy("a", 99, ENDED), copy("b", 100, ENDED), copy("c", 100)],
            (100, "counts disagree: output_tokens of two reports"),
        ),
        ([copy("a", 100), copy(OPENLLMETRY, 101, {"llm.is_streaming": True})], (100, None)),
    ],
    ids=["not final", "both final", "one miscounts"],
)
def test_copies_that_differ_in_output_end_the_same_in_any_order(host, copies, expected):
    orders = list(itertools.permutations(copies))
    requests = [
        export([chat(number, pairs, trace=turn, during=(60 * turn, 60 * turn + 1))], scope=scope)
        for turn, order in enumerate(orders, 1)
        for number, (scope, pairs) in enumerate(order, 1)
    ]
    assert outcomes(host, requests) == [expected] * len(orders)


def volt(*spans):
    return export(list(spans), scope="@voltagent/core")


def volt_call(number, prompt, output, more=None):
    counts = {"llm.usage.prompt_tokens": prompt, "llm.usage.completion_tokens": output}
    pairs = {"span.type": "llm", "llm.model": "claude-sonnet-4-5", **counts, **(more or {})}
    return span(number, pairs, parent=1)


def volt_run(prompt, output):
    names = {"entity.type": "agent", "entity.name": "a", "ai.model.name": "claude-sonnet-4-5"}
    return span(1, names | {"usage.prompt_tokens": prompt, "usage.completion_tokens": output})


LOOP = volt_call(2, 300, 30, {"llm.tools.count": 1})


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([volt(LOOP)], [(30, "doubtful count: calls")]),
        ([volt(volt_run(500, 50))], [(50, "doubtful count: calls")]),
        ([volt(volt_run(300, 30), volt_call(2, 300, 30))], [(30, None)]),
        (
            [volt(volt_call(3, 9, 4), LOOP, volt_run(500, 50))],
            [(4, None), (50, "doubtful count: calls")],
        ),
        (
            [
                export([chat(8, usage(200, 20, read=0)), chat(9, usage(300, 30, read=0))]),
                volt(LOOP, volt_run(500, 50)),
            ],
            [(20, None), (30, None)],
        ),
    ],
    ids=["no run", "no call", "no tools", "a title", "another library"],
)
def test_a_runs_sum_stands_for_calls_that_voltagent_leaves_out(host, requests, expected):
    assert outcomes(host, requests) == expected


def sdk_run(number, session, during):
    pairs = {"openinference.span.kind": "AGENT", "llm.model_name": "claude-sonnet-4-5"}
    pairs |= {"session.id": session, **usage(900, number, read=100, write=100)}
    run = span(number, pairs, trace=number, during=during)
    return export([run], scope="openinference.instrumentation.claude_agent_sdk")


def cli_call(output, second):
    pairs = {"model": "claude-sonnet-4-5", "session.id": "s", "duration_ms": 500}
    pairs |= {"input_tokens": 300, "output_tokens": output, "cache_read_tokens": 50}
    at = str(START_NS + second * 10**9)
    return export(
        [log("api_request", pairs, timeUnixNano=at)], "logs", scope="com.anthropic.claude_code"
    )


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_runs_total_gives_way_to_the_calls_that_its_cli_reports(host, order):
    groups = [
        [sdk_run(1, "s", (0, 3)), sdk_run(2, "s", (3, 5))],
        [cli_call(10, 1), sdk_run(3, "s", (60, 70)), sdk_run(4, "other", (0, 3))],
        [cli_call(20, 2), cli_call(30, 4)],
    ]
    requests = [request for number in order for request in groups[number]]
    totals = [(3, "doubtful count: calls"), (4, "doubtful count: calls")]
    assert sorted(outcomes(host, requests * 2)) == [*totals, (10, None), (20, None), (30, None)]
