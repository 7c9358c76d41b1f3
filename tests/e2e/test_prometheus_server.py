"""A real Prometheus scrapes the daemon, and runs the shipped rules and dashboard."""

import contextlib
import http.client
import json
import re
import subprocess
from urllib.parse import urlencode

import pytest
from harness import ROOT, call, free_port, wait_for

RULES = ROOT / "conf" / "alerts.yml"
DASHBOARD = ROOT / "conf" / "grafana-dashboard.json"


@pytest.fixture
def query(host):
    """Starts the daemon and a Prometheus, and evaluates PromQL there."""
    host.configure("[plugin prometheus]").start()
    port = free_port()
    job = {"job_name": "signalbus", "static_configs": [{"targets": [f"127.0.0.1:{host.port}"]}]}
    config = {
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
        "rule_files": [str(RULES)],
        "scrape_configs": [job],
    }
    (host.folder / "prometheus.yml").write_text(json.dumps(config))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", "--log.level=error"]

    def evaluate(expression):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, 30)) as connection:
            try:
                connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
            except ConnectionRefusedError:
                return []
            reply = connection.getresponse()
            assert reply.status in (200, 503), reply.read()
            return json.load(reply)["data"]["result"] if reply.status == 200 else []

    command = ["prometheus", *flags, f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=host.folder) as server:
        yield evaluate
        server.kill()


def test_prometheus_scrapes_alerts_and_fills_the_dashboard(host, query):
    name = 'Co"der\\ \n東京'
    events = [
        call(agent_name=name, cost_usd=100, duration_ms=900, usage={"cache_read_tokens": 5}),
        call(model="my-finetune-v2", cost_usd=0),
        {"type": "ToolCallComplete", "tool_name": "sql", "duration_ms": 20, "success": False},
        {"type": "AgentRunComplete"},
    ]
    for total in ("100", "200"):
        host.post(events)
        [cost] = wait_for(lambda total=total: query(f"signalbus_cost_usd_total == {total}"), 60)
    assert cost["metric"]["agent"] == name

    for alert in ("SignalbusSpendIsHigh", "SignalbusCallsAreUnpriced"):
        wait_for(lambda alert=alert: query(f'ALERTS{{alertname="{alert}",alertstate="firing"}}'))
    for metric in set(re.findall(r"signalbus_\w+", RULES.read_text())):
        assert query(metric), metric

    values = {"instance": ".*", "plugin": "prometheus", "__range": "1h", "__rate_interval": "1m"}
    for panel in json.loads(DASHBOARD.read_text())["panels"]:
        for target in panel["targets"]:
            expression = re.sub(r"\$(\w+)", lambda found: values[found[1]], target["expr"])
            results = query(expression)
            assert any(result["value"][1] != "NaN" for result in results), panel["title"]


# For each alert: series by the minute, as (quiet, troubled).
SITUATIONS = {
    "SpendIsHigh": {"signalbus_spend_usd_total": ("0+0.5x90", "0+1x90")},
    "CallsAreUnpriced": {
        "signalbus_model_calls_unpriced_total": ("1x90", "_x80 1x10"),
        'signalbus_model_calls_unpriced_total{model="priced since"}': ("_x80 1x10", "1x90"),
        'signalbus_net_model_calls_unpriced{model="priced since"}': ("_x80 0x10", "0x90"),
    },
    "ModelIsFailing": {
        "signalbus_model_calls_total": ("0+20x90", "0+5x90"),
        "signalbus_model_failures_total": ("0+1x90", "0+1x90"),
    },
    "ToolIsFailing": {
        "signalbus_tool_calls_total": ("0+10x90", "0+4x90"),
        "signalbus_tool_failures_total": ("0+1x90", "0+1x90"),
    },
    "IsDown": {'up{job="signalbus"}': ("1x89 0", "0x90")},
    "IntakeIsDown": {"signalbus_intake_up": ("1x90", "0x90")},
    "PluginIsDown": {"signalbus_plugin_up": ("1x88 0 0", "0x90")},
    "PluginIsBehind": {"signalbus_plugin_backlog": ("50x90", "20000x90")},
    "EventsAreSetAside": {"signalbus_plugin_set_aside": ("0x90", "1x90")},
    "EventsWereLost": {"signalbus_plugin_lost_total": ("3x90", "0x80 3x10")},
    "EventsAreRefused": {"signalbus_events_refused_total": ("3x90", "0x80 3x10")},
}


def test_each_rule_fires_in_trouble_and_only_then(tmp_path):
    def case(alert, series, troubled):
        firing = f'count(ALERTS{{alertname="Signalbus{alert}",alertstate="firing"}})'
        expected = [{"labels": "{}", "value": 1}] if troubled else []
        return {
            "interval": "1m",
            "input_series": [{"series": s, "values": v[troubled]} for s, v in series.items()],
            "promql_expr_test": [{"expr": firing, "eval_time": "90m", "exp_samples": expected}],
        }

    assert set(re.findall(r"alert: Signalbus(\w+)", RULES.read_text())) == set(SITUATIONS)
    tests = [case(*situation, troubled) for situation in SITUATIONS.items() for troubled in (0, 1)]
    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    subprocess.run(["promtool", "check", "rules", RULES], check=True)
    subprocess.run(["promtool", "test", "rules", tmp_path / "cases.yml"], check=True)
