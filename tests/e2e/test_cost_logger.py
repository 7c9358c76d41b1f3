"""The cost-logger and jsonl plugins."""

import re
from collections import Counter
from decimal import Decimal

import pytest
from harness import call, generated, parse_lines


def test_a_line(host):
    usage = {"input_tokens": 1, "cache_read_tokens": 2, "cache_write_tokens": 3, "output_tokens": 4}
    event = call(ts="2027-01-02T03:04:05Z", agent_name="Planner", usage=usage)
    assert host.configure("[plugin cost-logger]").run([event]).stdout.splitlines()[0] == (
        "2027-01-02T03:04:05.000Z Planner test-model "
        "in=1 cache_read=2 cache_write=3 out=4 $0.001000"
    )


def test_totals_are_exact_and_leave_runs_out(host):
    source = generated(20000, seed=3)
    expected = Counter()
    for event in parse_lines(source.decode(), parse_float=Decimal):
        if event["type"] == "ModelCallComplete":
            for name in (event["model"], event["agent_name"], "Total:"):
                expected[name] += event["cost_usd"]
    output = host.configure("[plugin cost-logger]").run(source).stdout
    totals = re.findall(r"^ *(\S+) +\$(\S+) calls=", output, re.MULTILINE)
    assert {name: Decimal(cost) for name, cost in totals} == expected


def test_totals_pass_64_bits_and_keep_picodollars(host):
    events = [call(cost_usd=9_000_000)] * 3 + [call(cost_usd="0.000000000001")]
    output = host.configure("[plugin cost-logger]").run(events).stdout
    assert "Total: $27000000.000000000001 calls=4" in output


def test_unpriced_calls_are_counted_apart(host):
    events = [call(), call(model="nobody-knows", cost_usd=0.0, usage={"input_tokens": 5})]
    output = host.configure("[plugin cost-logger]").run(events).stdout
    assert "out=0 unpriced\n" in output and "$0.000000" not in output
    assert "Total: $0.001000 calls=2 unpriced=1 in=5" in output


def test_a_json_file_holds_only_calls(host):
    host.configure("[plugin cost-logger]\nformat = json\nfile = costs")
    done = host.run([call(prompt="SECRET"), {"type": "AgentRunComplete"}, call(cost_usd=None)])
    assert [row["cost_usd"] for row in host.read_json("costs")] == [0.001, None]
    assert "SECRET" not in host.read("costs") and "Total: $0.001000" in done.stderr


def test_names_cannot_forge_a_line(host):
    names = ["a\nTotal: $9", "\x1b[2J", "\u009b2J\u2028\u202e", "x $9.000000", "nul\0"]
    events = [call(model=name, agent_name=name) for name in names]
    output = host.configure("[plugin cost-logger]").run(events).stdout
    assert len(output.splitlines()) == 3 * len(names) + 3
    assert output.replace("\n", "").isprintable()
    assert re.findall(r"^Total: (\S+)", output, re.MULTILINE) == ["$0.005000"]


def test_many_names_keep_the_total_exact(host):
    events = [call(model=f"m{n}") for n in range(12000)]
    output = host.configure("[plugin cost-logger]").run(events).stdout
    assert re.search(r"\(all others\) +\$2.000000 calls=2000", output)
    assert "Total: $12.000000" in output


@pytest.mark.parametrize("plugin", ["cost-logger", "jsonl"])
def test_a_failed_write_is_an_error(host, plugin):
    done = host.configure(f"[plugin {plugin}]\nfile = /dev/full").run([call()], status=1)
    assert "cannot write /dev/full: No space left on device" in done.stderr


def test_files_are_appended_to_and_private(host):
    host.configure("[plugin jsonl]\nfile = out\non = tool_call_complete, Mine")
    for _ in range(2):
        host.run([call(), {"type": "Mine"}, {"type": "Other"}, {"type": "ToolCallComplete"}])
    assert [e["type"] for e in host.read_json("out")] == ["Mine", "ToolCallComplete"] * 2
    assert (host.folder / "out").stat().st_mode & 0o077 == 0


def test_two_instances_cannot_share_a_file(host):
    host.configure("[plugin jsonl]\nfile = out\n[plugin cost-logger]\nfile = out")
    assert "give each its own file" in host.run([call()], status=2).stderr


def test_instances_share_stdout_line_by_line(host):
    host.configure("[plugin a]\nuse = jsonl\n[plugin b]\nuse = jsonl")
    assert len(parse_lines(host.run(generated(5000)).stdout)) == 10000
