"""Which of the host's variables a plugin and its programs get."""

from pathlib import Path

import pytest
from harness import call, compile_plugin, wait_for

SECRETS = {name: f"{name.lower()}-value" for name in ("OF_HOST", "OF_EDIT", "OF_OTHER", "OF_OWN")}
OTHERS = """
[transform edit]
set.labels.team = ${OF_EDIT}
[plugin other]
use = exec
command = true
env.KEY = ${OF_OTHER:-none}
env.PLACE = ${HOME}
"""
PRINTER = """
[plugin printer]
use = exec
command = sh -c 'env > seen.new; mv seen.new seen'
"""


@pytest.fixture
def host(host):
    host.env.update(SECRETS, UNUSED="1", HOME="/home/someone", CREDENTIALS_DIRECTORY="/credentials")
    return host


def seen(host):
    return {line.partition("=")[0] for line in wait_for(lambda: host.read("seen")).splitlines()}


@pytest.mark.parametrize("isolation", ["process", "thread"])
def test_a_program_lacks_the_variables_of_other_sections(host, isolation):
    own = f"isolation = {isolation}\nenv.COPY = ${{OF_OWN}}\n"
    host.configure(OTHERS + PRINTER + own, host="hash_secret = ${OF_HOST}${OF_HOST}").run([call()])
    assert {"OF_OWN", "COPY", "UNUSED", "HOME", "PATH"} <= seen(host)
    assert not {"OF_HOST", "OF_EDIT", "OF_OTHER", "CREDENTIALS_DIRECTORY"} & seen(host)


def test_env_shares_a_variable_and_keeps_it_from_the_rest(host):
    host.configure(OTHERS + "env = UNUSED\n" + PRINTER + "env = OF_OTHER,  OF_EDIT, NOT_SET\n")
    host.run([call()])
    assert {"OF_OTHER", "OF_EDIT"} <= seen(host)
    assert "UNUSED" not in seen(host)


@pytest.mark.parametrize("value", ["KEY=value", "${OF_OWN}", "AWS_*"])
def test_env_takes_only_names(host, value):
    host.configure(PRINTER + f"env = {value}\n")
    assert "env: expected the names of variables" in host.command("check", status=2).stderr


@pytest.mark.parametrize(("before", "after"), [(OTHERS, ""), ("", OTHERS)], ids=["gone", "new"])
def test_a_variable_is_private_whether_a_reload_adds_or_removes_its_section(host, before, after):
    host.configure(before + PRINTER).start()
    host.configure(after + PRINTER).command("reload")
    host.post([call()])
    assert "OF_OTHER" not in seen(host)


def test_no_process_of_the_daemon_shows_a_secret_in_proc(host):
    host.configure(OTHERS).start()
    for pid in (host.process.pid, wait_for(lambda: host.plugin("other")["pid"])):
        shown = Path(f"/proc/{pid}/environ").read_text(errors="replace")
        assert "PATH=" in shown
        assert "-value" not in shown


def test_a_plugin_keeps_an_option_of_its_own_named_env(host):
    source = host.folder / "staged.c"
    source.write_text("""
        #include <signalbus/plugin.h>
        static const sb_option options[] = {{"env"}, {0}};
        static sb_status init(const sb_host *host, void **user)
        {
            host->log(host, "in %s", host->option(host, "env").text.ptr);
            return SB_OK;
        }
        SB_PLUGIN(.name = "staged", .options = options, .init = init);
    """)
    compile_plugin(source, host.folder / "staged.so")
    host.configure("[plugin staged]\nuse = staged.so\nenv = eu-west/prod\n")
    assert "in eu-west/prod" in host.run([]).stderr
