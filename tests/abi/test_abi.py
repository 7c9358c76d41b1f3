"""Today's headers and host against the frozen headers of each released ABI."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import harness
import pytest
from harness import ROOT, call, compile_plugin

HERE = Path(__file__).parent
RELEASED = ["1.0", "1.1"]
CURRENT = ROOT / "plugin-api"
STRICT = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
GROWABLE = {
    "sb_host", "sb_plugin", "sb_option", "sb_usage", "sb_model_call_started",
    "sb_model_call_complete", "sb_model_call_failed", "sb_tool_call_started",
    "sb_tool_call_complete", "sb_agent_run_complete", "sb_amendment", "sb_term",
}  # fmt: skip


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++20"])
def test_each_header_compiles_alone(compiler, standard):
    language = standard.rstrip("0123456789")
    command = [compiler, *STRICT, "-pedantic", "-Wpadded", f"-std={standard}", "-x", language, "-"]
    # text.h brings GLib in, whose headers are not ours to judge.
    for header in set((CURRENT / "signalbus").glob("*.h")) - {CURRENT / "signalbus/text.h"}:
        subprocess.run(command, input=f'#include "{header}"\n', text=True, check=True)


def test_a_plugin_builds_as_cpp(host):
    (host.folder / "p.cpp").write_text(
        "#include <signalbus/plugin.h>\n"
        "static sb_status init(const sb_host *, void **) { return SB_OK; }\n"
        'SB_PLUGIN(.name = "p", .init = init);'
    )
    compile_plugin(host.folder / "p.cpp", host.folder / "p.so", "-std=c++20")
    host.configure("[plugin p]\nuse = p.so").run([call()])


@pytest.mark.parametrize(
    "headers", [HERE / abi for abi in RELEASED] + [CURRENT], ids=lambda path: path.name
)
def test_sizes_and_offsets(headers):
    subprocess.run(["cc", *STRICT, "-I", headers, HERE / "layout.c"], check=True)


def interface(headers):
    """Each struct's members in order, and what every other name stands for."""

    def clang(*flags):
        command = ["clang", "-x", "c", *flags, headers / "signalbus/plugin.h"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    structs = {}
    names = dict(re.findall(r'^#define (SB_\w+) (".*"|\d+)$', clang("-E", "-dM"), re.MULTILINE))
    del names["SB_ABI_MINOR"]
    for node in json.loads(clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        parts = node.get("inner", [])
        fields = [(p["name"], p["type"]["qualType"]) for p in parts if p["kind"] == "FieldDecl"]
        if node["kind"] == "EnumDecl":
            constants = (p for p in parts if p.get("name", "").startswith("SB_"))
            names |= {p["name"]: p["inner"][0]["value"] for p in constants}
        elif node.get("name", "").startswith("sb_") and fields:
            structs[node["name"]] = fields
        elif node.get("name", "").startswith("sb_") and node["kind"] == "TypedefDecl":
            names[node["name"]] = node["type"]["qualType"]
    return structs, names


def breaks(headers, abi):
    """The names whose meaning in that ABI these headers change."""
    (old_structs, old_names), (structs, names) = interface(HERE / abi), interface(headers)
    broken = [name for name, meaning in old_names.items() if names.get(name) != meaning]
    for name, old in old_structs.items():
        new = structs.get(name, [])
        if (new[: len(old)] if name in GROWABLE else new) != old:
            broken.append(name)
    return broken


@pytest.mark.parametrize("abi", RELEASED)
def test_todays_headers_break_nothing(abi):
    assert breaks(CURRENT, abi) == []


@pytest.mark.parametrize(
    ("header", "old", "new", "broken"),
    [
        ("event.h", "} sb_event;", "int64_t more; } sb_event;", "sb_event"),
        ("event-types.h", "int64_t web_searches;", "double web_searches;", "sb_usage"),
        ("base.h", "SB_RETRY = 2", "SB_RETRY = 3", "SB_RETRY"),
        ("host.h", "*host, int64_t ms);", "*host, int32_t ms);", "sb_host"),
        ("event-types.h", '"ModelCallFailed"', '"CallFailed"', "SB_MODEL_CALL_FAILED"),
        ("filter.h", "double bound;", "int64_t bound;", "sb_term"),
    ],
)
def test_a_break_would_be_noticed(tmp_path, header, old, new, broken):
    path = shutil.copytree(CURRENT / "signalbus", tmp_path / "signalbus") / header
    path.write_text(path.read_text().replace(old, new, 1))
    assert breaks(tmp_path, RELEASED[-1]) == [broken]


def assert_plugins_of_1_0_work(host):
    compile_plugin(HERE / "witness.c", host.folder / "witness.so", headers=HERE / "1.0")
    compile_plugin(CURRENT / "example/print-cost.c", host.folder / "cost.so", headers=HERE / "1.0")
    usage = {"input_tokens": 1000, "web_searches": 2}
    events = [
        call(model="claude-opus-4-6", cost_usd=0, usage=usage, labels={"team": "a"}),
        {"type": "ToolCallComplete", "tool_name": "search", "error": "oops"},
    ]
    assert host.configure("[plugin w]\nuse = witness.so").run(events).stdout.splitlines() == [
        "init w 1 2000 30000",
        "call claude-opus-4-6 a 1000 2 25000000000 anthropic:claude-opus-4-6",
        "call search oops 3 4 5 -",
        "fini 1",
    ]
    assert host.configure("[plugin c]\nuse = cost.so").run([call()]).stdout == "Cost: $0.001000\n"


def assert_plugins_of_1_1_work(host):
    compile_plugin(HERE / "witness-1.1.c", host.folder / "witness.so", headers=HERE / "1.1")
    usage = {"input_tokens": 1000, "units": {"audio_seconds": 1.5}, "conditions": {"speed": "fast"}}
    first = call(id="c", model="claude-opus-4-6", cost_usd=None, root_agent_id="r", usage=usage)
    events = [first, first | {"usage": usage | {"output_tokens": 80}}]
    host.configure("[plugin w]\nuse = witness.so", "timezone = Asia/Tokyo")
    assert host.run(events).stdout.splitlines() == [
        "begin Asia/Tokyo",
        "call audio_seconds 1500000 fast r, priced the same",
        "amended c 1 from 0 to 80",
        "growth > 50 is 1",
    ]


def test_old_plugins_run_on_todays_host(host):
    assert_plugins_of_1_0_work(host)
    assert_plugins_of_1_1_work(host)


def test_old_plugins_run_on_a_host_whose_structs_have_grown(host, tmp_path, monkeypatch):
    tree = shutil.copytree(ROOT, tmp_path / "tree", ignore=shutil.ignore_patterns(".*", "build*"))
    for header in (tree / "plugin-api/signalbus").glob("*.h"):
        text = re.sub(r"SB_ABI_MINOR \d+", "SB_ABI_MINOR 99", header.read_text())
        for name in GROWABLE:
            text = re.sub(
                rf"(struct {name} {{.*?\n)}}", r"\1int64_t grown[3];\n}", text, flags=re.S
            )
        header.write_text(text)
    grown = interface(tree / "plugin-api")[0]
    assert all(grown[name][-1][0] == "grown" for name in GROWABLE)
    assert breaks(tree / "plugin-api", RELEASED[-1]) == []

    configure = ["cmake", "-B", "build", "-G", "Ninja", "-DSIGNALBUS_SANITIZE=address"]
    for command in (configure, ["ninja", "-C", "build", "signalbus"]):
        subprocess.run(command, cwd=tree, check=True, capture_output=True)
    monkeypatch.setattr(harness, "BINARY", tree / "build/signalbus")
    assert_plugins_of_1_0_work(host)
    assert_plugins_of_1_1_work(host)
