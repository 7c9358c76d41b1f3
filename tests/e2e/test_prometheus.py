"""The prometheus plugin's series, as /metrics shows them."""

import re
import signal
import subprocess
from decimal import Decimal

import pytest
from harness import call

LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Metrics:
    """One scrape, which promtool accepts and which has no series twice."""

    def __init__(self, host):
        status, body = host.request("GET", "/metrics")
        lint = subprocess.run(["promtool", "check", "metrics"], input=body, capture_output=True)
        assert (status, lint.returncode) == (200, 0), lint.stderr
        samples = [line.rsplit(" ", 1) for line in body.decode().split("\n")[:-1] if line[0] != "#"]
        assert len(dict(samples)) == len(samples)
        self.samples = [
            (series.partition("{")[0], dict(LABEL.findall(series)), Decimal(value))
            for series, value in samples
        ]

    def by(self, name, label, **wanted):
        sums = {}
        for found, labels, value in self.samples:
            if found == "signalbus_" + name and wanted.items() <= labels.items():
                sums[labels[label]] = sums.get(labels[label], 0) + value
        return sums

    def total(self, name, **wanted):
        return sum(self.by(name, "plugin", **wanted).values())


def tool(**fields):
    return {"type": "ToolCallComplete", "tool_name": "sql", **fields}


def test_each_series_counts_its_events(host):
    usage = {"input_tokens": 1, "cache_read_tokens": 2, "cache_write_tokens": 3, "output_tokens": 4}
    host.configure("[plugin prometheus]").start()
    assert Metrics(host).by("spend_usd_total", "plugin") == {"prometheus": 0}
    host.post(
        [call(cost_usd=0.1, agent_name="Coder", usage=usage, duration_ms=250)] * 10
        + [
            call(cost_usd=0, service="shop", total_tokens=7, duration_ms=1e300),
            call(cost_usd=1e-12, cost_source="guessed"),
            {"type": "ModelCallFailed", "model": "m", "agent_name": "Coder"},
            tool(duration_ms=0.5),
            tool(duration_ms=250.001, success=False),
            {"type": "AgentRunComplete", "total_cost_usd": 9, "stop_reason": "end_turn"},
        ]
    )
    metrics = Metrics(host)
    pico = Decimal("1e-12")
    assert metrics.total("spend_usd_total") == 1 + pico
    assert metrics.by("cost_usd_total", "agent") == {"Coder": 1, "shop": 0, "unknown": pico}
    assert metrics.by("model_calls_total", "model") == {"test-model": 12, "m": 0}
    assert metrics.by("model_failures_total", "model") == {"test-model": 0, "m": 1}
    assert metrics.total("model_calls_unpriced_total", agent="shop") == 1
    assert metrics.total("model_calls_guessed_total") == 1
    assert list(metrics.by("tokens_total", "kind").values()) == [10, 20, 30, 40, 7]
    buckets = metrics.by("model_call_duration_seconds_bucket", "le")
    assert [buckets[le] for le in ("0.1", "0.25", "300", "+Inf")] == [0, 10, 10, 11]
    assert metrics.total("model_call_duration_seconds_count") == 11
    assert metrics.total("tool_call_duration_seconds_sum") == Decimal("0.250501")
    assert metrics.total("tool_call_duration_seconds_bucket", le="0.25") == 1
    assert (metrics.total("tool_calls_total"), metrics.total("tool_failures_total")) == (2, 1)
    assert metrics.by("runs_total", "stop_reason") == {"end_turn": 1}


def test_junk_names_are_capped_and_the_total_is_exact(host, long):
    count = 100_000 if long else 20_000
    host.configure("[plugin prometheus]").start()
    host.post([call(model="real", agent_name="Coder")])
    host.post(call(model=f"m{n}", agent_name=f"a{n}", agent_id=str(n)) for n in range(count))
    host.post([call(model="real", agent_name="new")])
    host.drain()
    metrics = Metrics(host)
    assert metrics.total("cost_usd_total") == Decimal("0.001") * (count + 2)
    assert len(metrics.by("cost_usd_total", "model")) == 101
    assert metrics.by("model_calls_total", "agent", model="real") == {"Coder": 1, "other": 1}


def test_pairs_are_capped_without_losing_the_model(host):
    host.configure("[plugin prometheus]\nmax_values = 20").start()
    host.post(call(model=f"m{m}", agent_name=f"a{a}") for m in range(20) for a in range(20))
    metrics = Metrics(host)
    assert set(metrics.by("model_calls_total", "model").values()) == {20}
    assert sum(name == "signalbus_model_calls_total" for name, _, _ in metrics.samples) <= 120


def test_names_stay_text(host):
    names = ['a"} 1\nevil{x="', "\\", "a\0b", "a\tb", "a\rb", "$(id) %n", "é" * 500, "é" * 501]
    host.configure("[plugin prometheus]").start().post(tool(tool_name=name) for name in names)
    assert Metrics(host).by("tool_calls_total", "tool") == {
        'a\\"} 1\\nevil{x=\\"': 1,
        "\\\\": 1,
        "a?b": 3,
        "$(id) %n": 1,
        "é" * 64: 2,
    }


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_totals_survive_restarts_and_a_lower_cap(host, how):
    for turn, cap in enumerate((100, 100, 1)):
        host.configure(f"[plugin prometheus]\nmax_values = {cap}").start()
        host.post([call(model="a"), call(model="b", duration_ms=5), tool()] * 1000)
        if turn == 0:
            host.drain()  # Both series exist before the cap is lowered.
        host.stop(how)
    host.start().drain()
    metrics = Metrics(host)
    assert metrics.by("cost_usd_total", "model") == {"a": 3, "b": 3}
    assert metrics.total("model_call_duration_seconds_sum") == 15
    assert metrics.total("tool_calls_total") == 3000


def test_instances_share_the_page(host):
    host.configure("""
        [plugin all]
        use = prometheus
        [plugin search]
        use = prometheus
        when = labels.team == "search"
    """).start()
    host.post([call(labels={"team": "search"}), call()])
    assert Metrics(host).by("model_calls_total", "plugin") == {"all": 2, "search": 1}
