"""Event types that plugins declare are checked as the built-in ones are."""

import json
import subprocess

import pytest
from harness import BINARY, call, compile_plugin

DEPLOYS = "[plugin deploys]\nuse = deploys.so\n"
SOURCE = """
#include <signalbus/plugin.h>
static sb_status init(const sb_host *host, void **user) { return SB_OK; }
SB_EVENT_TYPES(emitted, TEXT);
SB_PLUGIN(.name = "deploys", .init = init, .event_types = NAMED);
"""


def build(host, text="DeployFinished: version, region\nTick:", named="emitted"):
    source = host.folder / "deploys.c"
    source.write_text(SOURCE)
    flags = [f"-DTEXT={json.dumps(text)}", f"-DNAMED={named}", "-O2", "-s", "-Wl,--gc-sections"]
    return compile_plugin(source, host.folder / "deploys.so", *flags)


def refusal(host, sections):
    return host.configure(sections).command("check", status=2).stderr


@pytest.mark.parametrize(
    ("lines", "meant"),
    [
        ("on = BudgetExceded", "BudgetExceeded"),
        ("on = budget_warning", "BudgetWarning"),
        ("on = BudgetWarning\nwhen = spend_usd > 1", "spent_usd"),
        ("on = BudgetExceeded\ntext = {limt_usd}", "limit_usd"),
        ("when = treshold > 0.5", "threshold"),
        ('when = type == "BudgetExceded"', "BudgetExceeded"),
        ("on = PluginFaild", "PluginFailed"),
    ],
)
def test_bundled_types_are_known_without_their_plugin(host, lines, meant):
    hook = f"[plugin webhook]\nurl = http://127.0.0.1:{host.port}/\n"
    if not lines.startswith("on"):
        hook = "[plugin jsonl]\n"
    assert f'did you mean "{meant}"' in refusal(host, hook + lines)


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_third_partys_types_are_known_to_other_sections(host, isolation):
    build(host)
    reader = f"[plugin jsonl]\nisolation = {isolation}\n"
    misspelt = f"{reader}on = DeployFinishd\n"
    assert 'did you mean "DeployFinished"' in refusal(host, misspelt + DEPLOYS)
    assert 'did you mean "DeployFinished"' in host.run([], status=2).stderr
    host.configure(misspelt).command("check")
    host.configure(f"{reader}on = Ping, custom:DeployFinishd\n{DEPLOYS}").command("check")
    wrong_field = f"{reader}on = DeployFinished\nwhen = regoin\n{DEPLOYS}"
    assert 'did you mean "region"' in refusal(host, wrong_field)
    assert "Tick has no field" in refusal(host, f"{reader}on = Tick\nwhen = region\n{DEPLOYS}")

    event = {"type": "DeployFinished", "region": "eu"}
    done = host.configure(f'{reader}when = region == "eu"\n{DEPLOYS}').run([call(), event])
    assert json.loads(done.stdout)["type"] == "DeployFinished"


def test_commands_follow_the_daemons_config(host):
    def advice(*words):
        return host.command(*words, status=2, timeout=20).stderr

    build(host)
    host.start()
    assert 'did you mean "BudgetExceeded"' in advice("tail", "--on", "BudgetExceded")
    assert 'did you mean "BudgetExceeded"' in advice("emit", "BudgetExceded", "key=a")
    assert 'did you mean "spent_usd"' in advice("tail", "--on", "BudgetWarning", "spend_usd > 1")
    host.configure(DEPLOYS).command("reload")
    assert 'did you mean "DeployFinished"' in advice("tail", "--on", "DeployFinishd")
    assert 'did you mean "DeployFinished"' in advice("emit", "DeployFinishd", "region=eu")


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"text": "Deployed version"}, "expected TYPE: FIELD"),
        ({"text": "ModelCallComplete: more"}, "built-in type"),
        ({"named": '"Deployed: version"'}, "SB_EVENT_TYPES"),
    ],
)
def test_a_wrong_declaration_is_refused_at_its_section(host, how, cause):
    build(host, **how)
    [line] = refusal(host, DEPLOYS + "[plugin jsonl]\n").splitlines()
    assert "[plugin deploys]" in line
    assert cause in line


def test_the_budget_declares_the_fields_that_it_emits(host):
    done = subprocess.run([BINARY, "plugins", "--json", "budget"], capture_output=True, check=True)
    declared = json.loads(done.stdout)["event_types"]
    host.configure("[plugin budget]\nlimit = 1\n[plugin jsonl]\nfile = all.jsonl")
    host.run([call(cost_usd=2), {"type": "Plain", "id": "1"}])
    events = {event["type"]: set(event) for event in host.read_json("all.jsonl")}
    assert list(declared) == ["BudgetWarning", "BudgetExceeded"]
    for name, fields in declared.items():
        assert events[name] - events["Plain"] == set(fields)
