"""${file:PATH}: how the files are read, when, and where their values must not show."""

import os

import pytest
from harness import call, wait_for

SECRET = "s3cret-Token"
SHOW = """
[plugin show]
use = exec
command = sh -c 'printf "<%s>" "$KEY" >> shown'
env.KEY = {}
"""


def value_of(host, typed):
    host.configure(SHOW.format(typed)).run([call()])
    return (host.folder / "shown").read_bytes().decode()[1:-1]


@pytest.mark.parametrize(
    ("saved", "value"),
    [
        (b"abc", "abc"),
        (b"abc\n", "abc"),
        (b"\xef\xbb\xbfabc\r\n", "abc"),
        (b"\nabc\n\n \n", "abc"),
        (b'"a;b # ${HOME}"\n', '"a;b # ${HOME}"'),
        (b"one\n\ntwo\n\n", "one\n\ntwo\n"),
    ],
)
def test_a_file_is_read_as_people_save_it(host, saved, value):
    (host.folder / "key").write_bytes(saved)
    assert value_of(host, "${file:key}") == value


def test_paths_take_variables_and_defaults(host):
    (host.folder / "key").write_text("abc\n")
    host.env["CREDENTIALS_DIRECTORY"] = str(host.folder)
    typed = "${file:${CREDENTIALS_DIRECTORY}/key} ${file:${UNSET:-.}/key:-no}"
    typed += " ${file:absent:-none} ${file:-variable} $${file:key}"
    assert value_of(host, typed) == "abc abc none variable ${file:key}"


def test_a_space_at_the_end_is_kept_and_pointed_out(host):
    (host.folder / "key").write_text("abc \n")
    assert value_of(host, "${file:key}") == "abc "
    assert host.command("check").stderr.count("ends with a space") == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("\n"), "is empty"),
        (lambda path: path.write_text(SECRET, "utf-16"), "not UTF-16"),
        (lambda path: path.write_text(SECRET * 6000), "limit of 64 KiB"),
        (os.mkfifo, "not a regular file"),
    ],
)
def test_a_bad_file_is_named_with_its_place(host, make, cause):
    make(host.folder / "key")
    stderr = host.configure(SHOW.format("x${file:key}")).command("check", status=2).stderr
    assert "signalbus.ini:9:12: " in stderr and "/key" in stderr and cause in stderr
    assert SECRET not in stderr


def publish(volume, version, value):
    """Updates a secret as the kubelet does: the name is a link through ..data, which is swapped."""
    (volume / version).mkdir(parents=True)
    (volume / version / "key").write_text(value)
    (volume / "..data_tmp").symlink_to(version)
    (volume / "..data_tmp").replace(volume / "..data")
    if not (volume / "key").is_symlink():
        (volume / "key").symlink_to("..data/key")


def test_a_reload_replaces_only_the_plugin_whose_secret_changed(host):
    volume = host.folder / "volume"
    publish(volume, "..1", "first")
    host.configure(SHOW.format("${file:volume/key}") + "[plugin jsonl]\nfile = all").start()
    host.post([call()])
    host.drain()
    assert host.command("reload").stdout == "reloaded\n"
    publish(volume, "..2", "second")
    host.post([call()])
    host.drain()
    assert host.command("reload").stdout == "reloaded; replaced show\n"
    publish(volume, "..3", "")
    assert "is empty" in host.command("reload", status=2).stderr
    host.post([call()])
    host.drain()
    assert host.read("shown") == "<first><first><second>"


def test_a_reload_takes_a_new_token(host):
    (host.folder / "token").write_text("first\n")
    host.configure("", host="token = ${file:token}").start()
    (host.folder / "token").write_text("second\n")
    host.command("reload")
    host.post([call()], 401, {"Authorization": "Bearer first"})
    host.post([call()], 200, {"Authorization": "Bearer second"})


@pytest.mark.parametrize(
    "lines",
    [
        "http = ${file:key}",
        "timezone = ${file:key}",
        "[plugin exec]\ncommand = ${file:key}",
        "[plugin jsonl]\nfile = /proc/version/${file:key}",
        "[plugin p]\nuse = ${file:key}",
    ],
)
def test_errors_do_not_quote_the_value(host, lines):
    (host.folder / "key").write_text(SECRET)
    host.ini.write_text(f"[host]\n{lines}")
    assert SECRET not in host.command("check", status=2).stderr


def test_a_handler_that_repeats_its_secret_does_not_spread_it(host):
    (host.folder / "key").write_text(SECRET)
    (host.folder / "careless.sh").write_text(
        'while read -r _; do echo "using $KEY" >&2; echo "fail $KEY is refused" >&3; done'
    )
    section = "[plugin exec]\ncommand = sh careless.sh\nmode = stream\nenv.KEY = ${file:key}"
    host.configure(section).start().post([call()])
    wait_for(lambda: host.plugin("exec")["set_aside"])
    status = host.command("status", status=None).stdout
    host.stop()
    assert "[hidden] is refused" in status and "using [hidden]" in host.read("stderr")
    assert SECRET not in status + host.read("stderr")
    stored = [path for path in (host.folder / "state").rglob("*") if path.is_file()]
    assert stored and not any(SECRET.encode() in path.read_bytes() for path in stored)


@pytest.mark.parametrize(
    "printed", [r"pa\"ss\\w/ord", "pa%22ss%5Cw%2Ford", "." * 992 + r'pa"ss\w/ord'], ids=range(3)
)
def test_a_secret_is_hidden_when_it_is_escaped_or_cut_off(host, printed):
    (host.folder / "key").write_text(r'pa"ss\w/ord')
    (host.folder / "answer").write_text(f"fail {printed}\n")
    command = "sh -c 'while read -r _; do cat answer >&3; done'"
    host.configure(f"[plugin exec]\ncommand = {command}\nmode = stream\nenv.KEY = ${{file:key}}")
    assert "[hidden]" in host.run([call()], status=1).stderr


@pytest.mark.parametrize("typed", ["$(cat key)", "`cat key`", "$(<key)", "{file:key}", "$file:key"])
def test_another_way_to_name_a_file_does_not_become_the_token(host, typed):
    host.configure("", host=f"token = {typed}")
    assert "write ${file:PATH}" in host.command("check", status=2).stderr


def test_a_token_of_several_lines_is_refused(host):
    (host.folder / "key").write_text("# rotated in May\nabcdef\n")
    host.configure("", host="token = ${file:key}")
    assert "several lines" in host.command("check", status=2).stderr
