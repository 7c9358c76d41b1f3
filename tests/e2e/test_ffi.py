"""The ffi plugin, on the C library and on a library that prints what it is given."""

import json
import subprocess

import pytest
from harness import call

LIBRARY = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void integers(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g,
              uint64_t h)
{
    printf("%d %u %d %u %d %u %ld %lu\n", a, b, c, d, e, f, g, h);
}
void mixed(float a, const char *b, double c, int d)
{
    printf("%g %s %g %d\n", a, b ? b : "NULL", c, d);
}
void bytes(const char *text, size_t len) { fwrite(text, 1, len, stdout); }
int8_t same_int8(int8_t value) { return value; }
uint64_t same_uint64(uint64_t value) { return value; }
float same_float(float value) { return value; }
int busy_at_first(void) { static int calls; puts("called"); return calls++ ? 0 : -2; }
void dies_on(const char *model) { if (!strcmp(model, "bad")) abort(); puts(model); }
"""
TOOL = {"type": "ToolCallComplete", "tool_name": "search", "duration_ms": 12.5}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("ffi") / "libsample.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=LIBRARY, text=True, check=True)
    return path


def configure(host, signature, library="libc.so.6", more=""):
    return host.configure(f"[plugin ffi]\ncall = {signature}\nlibrary = {library}\n{more}\n")


def test_the_manuals_syslog_call_passes_check(host):
    signature = 'void syslog(int 6, str "%s took %f ms", ..., str tool_name, double duration_ms)'
    assert configure(host, signature, more="on = ToolCallComplete").command("check").stderr == ""


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_variadic_call_with_promotions(host, isolation):
    configure(
        host,
        r'int dprintf(int 1, str "%s took %.1f ms; %d%% \"%lld\" %.*s\n", ..., str tool_name, '
        'float duration_ms, int8 -5, int64 seq, int 2, str "abc")',
        more=f"on = ToolCallComplete\nisolation = {isolation}",
    )
    assert host.run([call(), TOOL]).stdout == 'search took 12.5 ms; -5% "2" ab\n'


def test_every_integer_type_at_its_limit(host, library):
    limits = {
        "int8": -128,
        "uint8": 255,
        "int16": -32768,
        "uint16": 65535,
        "int32": -(2**31),
        "uint32": 2**32 - 1,
        "int64": -(2**63),
        "uint64": 2**63 - 1,
    }
    expected = " ".join(map(str, limits.values())) + "\n"
    for arguments in ([f"{t} {n}" for t, n in limits.items()], [f"{t} {t}" for t in limits]):
        configure(host, f"void integers({', '.join(arguments)})", library, "on = Limits")
        assert host.run([{"type": "Limits", **limits}]).stdout == expected


def test_null_fields(host, library):
    unpriced = [{"type": "ModelCallComplete", "model": "unknown"}]
    signature = "void mixed(float 0.5, {} agent_id, double cost_usd, int usage.output_tokens)"
    assert configure(host, signature.format("str"), library).run(unpriced).stdout == "0.5  nan 0\n"
    assert configure(host, signature.format("str?"), library).run(unpriced).stdout == (
        "0.5 NULL nan 0\n"
    )


def test_conversions(host):
    configure(
        host,
        r'int printf(str "%s %s %s %d %ld %g\n", ..., str cost_usd, str turns, str labels.team, '
        "int duration_ms, long ts, double cost_usd)",
    )
    event = call(cost_usd=0.25, labels={"team": "a"}, duration_ms=2.6, ts=1800000000.9)
    cost, *others = host.run([event]).stdout.split()
    assert float(cost.lstrip("$")) == 0.25
    assert others == ["1", "a", "3", "1800000000", "0.25"]


def test_whole_event(host):
    out = configure(host, "int puts(str json())").run([call(model="a\nb")]).stdout
    assert json.loads(out)["model"] == "a\nb"


def test_event_text_stays_text(host, library):
    model = "%n%s '\"$(id) <!channel>\nforged\0end"
    out = configure(host, r'int printf(str "%s\n", ..., str model)').run([call(model=model)]).stdout
    assert out == "%n%s '\"$(id) <!channel>\\nforged\\u0000end\n"

    configure(host, "void bytes(str model, size_t len(model))", library, "escape = none")
    assert host.run([call(model=model)]).stdout == model


@pytest.mark.parametrize("value, cause", [(128, "does not fit int8"), ("7", "is not a number")])
def test_a_value_that_does_not_fit_fails_its_event_alone(host, value, cause):
    configure(host, r'int printf(str "%d\n", ..., int8 size)', more="on = Sized")
    done = host.run([{"type": "Sized", "size": size} for size in (1, value, 3)], status=1)
    assert done.stdout == "1\n3\n" and f"seq 2: size {cause}" in done.stderr


@pytest.mark.parametrize(
    "signature, rule, message",
    [
        ("int8 same_int8(int8 -1)", "< 0", "same_int8 returned -1"),
        ("int8 same_int8(int8 0)", "< 0", None),
        ("uint64 same_uint64(uint64 0xffffffffffffffff)", "> 0xfffffffffffffffe", str(2**64 - 1)),
        ("float same_float(float 0.1)", "== 0.1", "returned 0.1"),
        ("float same_float(float 0.1)", ">= 0.2", None),
        ('str getenv(str "SIGNALBUS_UNSET")', "== null", "getenv returned null"),
        ('ptr getenv(str "PATH")', "== null", None),
        ("int close(int -1)", "!= 0", "returned -1; errno: Bad file descriptor"),
    ],
)
def test_fail_if(host, library, signature, rule, message):
    done = configure(host, signature, library, f"fail_if = {rule}").run(
        [call()], int(bool(message))
    )
    assert message in done.stderr if message else done.stderr == ""


def test_retry_if_comes_first_and_the_path_follows_the_config(host, library):
    (host.folder / "conf").mkdir()
    (host.folder / "conf/own.so").symlink_to(library)
    host.ini = host.folder / "conf/signalbus.ini"
    configure(host, "int busy_at_first(void)", "./own.so", "fail_if = < 0\nretry_if = == -2")
    assert host.run([call()]).stdout == "called\ncalled\n"


def test_abort_harms_only_its_own_worker(host):
    configure(host, "void abort()", more="[plugin jsonl]\nfile = all.jsonl")
    assert "SIGABRT" in host.run([call()] * 3, status=1).stderr
    assert [event["seq"] for event in host.read_json("all.jsonl")] == [1, 2, 3]


def test_a_crash_loses_no_output_of_other_events(host, library):
    configure(host, "void dies_on(str model)", library)
    out = host.run([call(model=model) for model in ("a", "bad", "c")], status=1).stdout
    assert set(out.split()) == {"a", "c"}


@pytest.mark.parametrize(
    "signature, message",
    [
        ("puts(str model)", "at puts: expected a type"),
        ("int puts(char model)", "at char model: expected a type"),
        ("int puts(str)", "expected a field"),
        ("int puts(str model", "expected a comma or )"),
        ("int puts(str model) x", "expected nothing more"),
        ('int puts(str "a)', "not closed"),
        (r'int puts(str "\q")', r"expected \n"),
        ("int puts(str modle)", '"model"'),
        ("int abs(int model)", "model is not a number"),
        ("int abs(int cost_usd)", "would lose its cents"),
        ("int abs(int8 128)", "fits int8"),
        ("int abs(uint -1)", "fits uint"),
        ("int abs(int 1.5)", "fits int"),
        ("int abs(int 0644)", "decimal or 0x"),
        ("void free(ptr 4096)", "expected null"),
        (f"int abs({', '.join(['int 1'] * 33)})", "more than 32 arguments"),
        ("int nothing()", "libc.so.6 has no function nothing"),
        ("int stdout()", "has no function stdout"),
        ('int printf(str "%n", ..., ptr null)', "%n writes to memory"),
        ('int printf(str "%5hhn")', "%5hhn writes to memory"),
        ('int printf(str "%1$s", ..., str model)', "not a supported conversion"),
        ('int printf(str "100%")', "%% is a percent sign"),
        ('int printf(str "%s %s", ..., str model)', "%s has no argument"),
        ('int printf(str "%s", ..., str model, int 1)', "no conversion for this argument"),
        ('int printf(str "%s", ..., int 1)', "%s takes str, not int"),
        ('int printf(str "%d", ..., int64 seq)', "%d takes int, not int64"),
        ('int printf(str "%f", ..., int turns)', "%f takes double, not int"),
        ('int printf(str "%s", ..., str? agent_id)', "cannot take a null pointer"),
        ("int anything(str model, ...)", "the format must be a literal"),
        ("int printf(str model)", "the format must be a literal"),
        ("int printf(str json())", "the format must be a literal"),
        ("void syslog(int 6, str model)", "the format must be a literal"),
        ("void vsyslog(int 6, str model, ptr null)", "the format must be a literal"),
        ('void syslog(int 6, str model, str "x", ...)', "its format as argument 2"),
        ("int _IO_printf(str model)", "needs ... after its format"),
        ("int system(str model)", "use the exec plugin"),
    ],
)
def test_check_points_at_mistakes_in_the_call(host, signature, message):
    stderr = configure(host, signature).command("check", status=2).stderr
    assert "signalbus.ini:6:" in stderr and message in stderr


@pytest.mark.parametrize(
    "signature, library, rule, message",
    [
        ("void sync()", "libmissing.so", "", "libmissing.so: cannot open"),
        ("void sync()", "signalbus.ini", "", "did you mean ./signalbus.ini?"),
        ("void sync()", "libc.so.6", "fail_if = < 0", "returns void"),
        ("int rand()", "libc.so.6", "fail_if = negative", "expected ==, !="),
        ("uint rand()", "libc.so.6", "fail_if = < 0", "no uint is less than that"),
        ("ptr rand()", "libc.so.6", "retry_if = < 0", "expected == null"),
    ],
)
def test_check_points_at_mistakes_in_other_options(host, signature, library, rule, message):
    stderr = configure(host, signature, library, rule).command("check", status=2).stderr
    assert f"signalbus.ini:{8 if rule else 7}:" in stderr and message in stderr
