"""The INI file, `check`, `plugins` and the command line."""

import json
import subprocess

import pytest
from harness import BINARY, ROOT, call, compile_plugin


def refusal(host, text):
    host.ini.write_bytes(text if isinstance(text, bytes) else text.encode())
    return host.command("check", status=2).stderr


# fmt: off
MISTAKES = [
    ("[plugin jsonl]\nfiel = x", ":2:", 'unknown key "fiel"; did you mean "file"?'),
    ("[plugin jsonl]\ntimout = 1s", ":2:", 'did you mean "timeout"?'),
    ("[host]\nstatedir = x", ":2:", 'did you mean "state_dir"?'),
    ("\n[plugn jsonl]", ":2:", 'did you mean "plugin NAME"?'),
    ("[plugin]", ":1:", "expected [plugin NAME]"),
    ("[plugin ../x]", ":1:", "expected a name"),
    ("[plugin cost-loger]", ":1:", 'did you mean "cost-logger"?'),
    ("[plugin jsonl]\n[plugin JSONL]", ":2:", "duplicate section"),
    ("[plugin jsonl]\nfile = a\nFILE = b", ":3:", "also on line 2"),
    ("file = a", ":1:", "before any section"),
    ("[plugin jsonl]\n= a", ":2:", "expected a key"),
    ("[plugin jsonl]\nfile", ":2:", "expected key = value"),
    ("[plugin jsonl] file = a", ":1:", "after the ]"),
    ('[plugin jsonl]\nfile = "a', ":2:", "not closed"),
    ("[plugin jsonl]\nfile = “a”", ":2:", "curly quote"),
    ("[plugin jsonl]\nfile = ${NOT_SET}", ":2:", "NOT_SET is not set"),
    ("[plugin jsonl]\nfile = /dev/null/folder/x", ":2:8:", "Not a directory"),
    ("[plugin jsonl]\ntimeout = 30", ":2:", 'found "30", expected a duration with its unit'),
    ("[plugin jsonl]\nisolation = none", ":2:", "one of process|thread"),
    ("[plugin jsonl]\non = ToolCallCompleted", ":2:", 'did you mean "ToolCallComplete"?'),
    ("[host]\ntimezone = Mars/Base", ":2:", "expected a zone"),
    ("[host]\ntimezone = CET+1", ":2:", "expected a zone"),
    ("[host]\nhttp = 0.0.0.0:4318", ":2:", "needs a token"),
    ("[host]\nhttp = 127.0.0.1:99999", ":2:", "expected an address"),
    ("[host]\ntls_cert = x", ":2:", "tls_cert"),
    ("[host]\ninclude = absent.ini", "absent.ini", "No such file"),
    ("[host]\ninclude = signalbus.ini", ":1:", "duplicate section"),
    ("[host]\n; " + "x" * 8191, ":2:", "limit of 8 KiB"),
    ("[host]\n" + "k" * 191 + "= 1", ":2:", "key of at most 190 bytes"),
    ("[host]\n" + "k" * 190 + "= 1", ":2:", "unknown key"),
    ("[host]\rhttp = off", ":1:", "carriage return"),
    ("[host]".encode("utf-16"), ":1:", "UTF-16"),
    (b"[plugin jsonl]\nfile = caf\xe9", ":2:", "not UTF-8"),
]
# fmt: on


@pytest.mark.parametrize(("text", "place", "cause"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_names_its_place_and_cause(host, text, place, cause):
    message = refusal(host, text)
    assert place in message and cause in message


MARKED = [
    "\ufeff  [ ^plugn a]",
    '[plugin  "^no-such"]',
    "[plugin slack]\non = Mine\n^uses = webhook",
    "[plugin jsonl]^ file = a",
    "[plugin jsonl]\n\t ^fiel = a",
    '[plugin jsonl]\r\nfile = é ^"a\r\n',
    "[plugin jsonl]\ntimeout:\u00a0 '^soon' ; é",
    "[plugin jsonl]\nfile = ${WORD}/$${x}/^${NOT_SET}",
    "[plugin jsonl]\n  ON=Mine,  ^ToolCalComplete",
    '[plugin jsonl]\nwhen = "model == \\"é\\" and ^modle == 1"',
    '[plugin jsonl]\nwhen = model == "${WORD}" and ^modle == 1',
    "[plugin jsonl]\nwhen = turns > 1 and ^${WORD} == 1",
    "[plugin webhook]\nurl = http://localhost\ntext = ${WORD} ^{modle}",
    "[plugin a]\nuse = alert\nfire = count(model) > 1\nby = ${UNSET:-service}, ^mode",
    "[transform t]\n set.^lables.a = b",
]


@pytest.mark.parametrize("marked", MARKED)
def test_the_column_is_the_one_that_an_editor_shows(host, marked):
    host.env["WORD"] = "a_much_longer_word"
    before = marked.removeprefix("\ufeff").split("^")[0].split("\n")
    place = f"signalbus.ini:{len(before)}:{len(before[-1]) + 1}: "
    assert place in refusal(host, marked.replace("^", ""))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a;b#c ; comment", "a;b#c"),
        ("a #b # comment", "a #b"),
        ('"a ; \\"b\\" " ; comment', 'a ; "b" '),
        ("'a b'\u00a0", "a b"),
        ("${WORD}-${UNSET:-else}-$${WORD}", "x ; y-else-${WORD}"),
        ("x" * 150 + "=:" + "y" * 80, "x" * 150 + "=:" + "y" * 80),
    ],
)
def test_values(host, typed, meant):
    host.env["WORD"] = "x ; y"
    host.configure(f"[plugin jsonl]\nfile = {typed}").run([call()])
    assert len(host.read_json(meant)) == 1


def test_a_file_as_people_save_it(host):
    name = "n" * 80
    host.ini.write_bytes(
        b"\xef\xbb\xbf# caf\xe9 " + b"x" * 4000 + b" file = wrong\r\n"
        b"  [ Plugin  " + name.encode() + b" ] ; comment\r\n"
        b"\tUSE: jsonl\r\n"
        b"    File=out.jsonl\r\n"
        b"  [plugin cost-logger]"
    )
    assert "$0.001000" in host.run([call()]).stdout
    assert len(host.read_json("out.jsonl")) == 1


def test_paths_are_relative_to_the_file_that_names_them(host, tmp_path):
    (host.folder / "conf.d").mkdir()
    (host.folder / "conf.d/a.ini").write_text("[plugin jsonl]\nfile = a.jsonl")
    host.configure("", "include = conf.d/*.ini, empty.d/*.ini")
    command = [BINARY, "run", "-c", "host/signalbus.ini"]
    subprocess.run(command, input=b'{"type":"A"}', cwd=tmp_path, check=True)
    assert len(host.read_json("conf.d/a.jsonl")) == 1


def test_check_has_no_side_effects_and_run_leaves_state_alone(host):
    host.configure("[plugin jsonl]\nfile = out")
    assert "ok, 1 plugin" in host.command("check").stdout
    assert [path.name for path in host.folder.iterdir()] == ["signalbus.ini"]
    host.run([call()])
    assert not (host.folder / "state").exists()


def test_a_secret_from_the_environment_is_not_shown(host):
    host.env["VALUE"] = "hunter2"
    assert "hunter2" not in refusal(host, "[plugin jsonl]\ntimeout = ${VALUE}")


def test_files_that_anyone_may_write_are_refused(host, plugins):
    library = host.folder / "p.so"
    library.write_bytes(plugins["probe"].read_bytes())
    library.chmod(0o666)
    assert "p.so is writable by anyone" in refusal(host, "[plugin p]\nuse = p.so")
    host.ini.chmod(0o666)
    assert "signalbus.ini is writable by anyone" in refusal(host, "")


HEADER = "#include <signalbus/plugin.h>\n"
INIT = "static sb_status init(const sb_host *h, void **u) { return %s; }\n"
DESCRIPTOR = 'const sb_plugin signalbus_plugin = {sizeof(sb_plugin), %s, 40, "p", .init = init};'


@pytest.mark.parametrize(
    ("source", "line", "causes"),
    [
        (None, 6, ["p.so: No such file", "expected"]),
        ("int other;", 6, ['found no symbol "signalbus_plugin"', "SB_PLUGIN"]),
        (HEADER + INIT % 0 + DESCRIPTOR % "2, 0", 6, ["found ABI 2.0", "expected ABI 1."]),
        (HEADER + INIT % 0 + DESCRIPTOR % "1, 99", 6, ["found ABI 1.99", "expected ABI 1."]),
        (HEADER + 'SB_PLUGIN(.name = "p");', 6, ["expected .name and .init"]),
        ("int absent(void); int f(void) { return absent(); }", 6, ["undefined symbol: absent"]),
        (
            HEADER + INIT % 'h->fail(h, SB_FAIL, "no key")' + DESCRIPTOR % "1, 0",
            5,
            ["init returned SB_FAIL, expected SB_OK: no key"],
        ),
        (HEADER + INIT % "*(int *)0" + DESCRIPTOR % "1, 0", 5, ["SIGSEGV", "in init"]),
    ],
    ids=["file", "symbol", "major", "minor", "descriptor", "link", "init", "crash"],
)
def test_a_bad_plugin_is_refused(host, source, line, causes):
    if source:
        (host.folder / "p.c").write_text(source)
        compile_plugin(host.folder / "p.c", host.folder / "p.so")
    done = host.configure("[plugin mine]\nuse = ./p.so\n[plugin jsonl]").run([call()], status=2)
    assert f"signalbus.ini:{line}:" in done.stderr and "[plugin mine]" in done.stderr
    assert all(cause in done.stderr for cause in causes) and done.stdout == ""


def test_plugins_describes(host, plugins):
    assert "cost-logger" in host.command("plugins").stdout
    assert "format = <text|json>  (default: text)" in host.command("plugins", "cost-logger").stdout
    described = json.loads(host.command("plugins", "--json", plugins["render"]).stdout)
    assert [option["required"] for option in described["options"]] == [False, True, False]
    assert 'did you mean "jsonl"' in host.command("plugins", "jsnl", status=2).stderr


def test_usage(host):
    def run(*arguments):
        return subprocess.run([BINARY, *arguments], capture_output=True, text=True)

    assert run("--version").stdout.startswith("signalbus ")
    assert "new-plugin" in run("--help").stdout and "--config" in run("run", "--help").stdout
    assert [run(*a).returncode for a in ([], ["rnu"], ["run", "--what"], ["skip"])] == [2] * 4
    assert "absent.jsonl" in host.command("run", "absent.jsonl", status=2).stderr
    assert "is `signalbus serve` running" in host.command("status", status=1).stderr


def test_the_example_is_short_and_is_the_one_in_the_readme(host):
    source = ROOT / "plugin-api/example/print-cost.c"
    assert source.read_text().count("\n") <= 15
    assert source.read_text() in (ROOT / "README.md").read_text()
    compile_plugin(source, host.folder / "print-cost.so")
    host.configure("[plugin print-cost]\nuse = ./print-cost.so")
    assert host.run([call()]).stdout == "Cost: $0.001000\n"


def test_a_comment_may_follow_a_no_break_space(host):
    host.configure("[plugin jsonl]\ntimeout = 5s\xa0;\xa0copied from a page").command("check")
