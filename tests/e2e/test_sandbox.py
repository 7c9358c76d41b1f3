"""What isolation = sandbox allows and denies, on files and servers that the tests make."""

import ctypes
import json
import shutil
import socket
import subprocess
import sys

import pytest
from harness import ROOT, call, compile_plugin, wait_for

LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1)
pytestmark = pytest.mark.skipif(LANDLOCK < 6, reason="needs Landlock of Linux 6.12")
SANDBOX = "isolation = sandbox\n"
TRIER = """
import json, os, resource, socket, sys
from socket import AF_INET, AF_UNIX, SOCK_DGRAM, SOCK_STREAM
daemon = int(open(f"/proc/{os.getppid()}/stat").read().rpartition(")")[2].split()[1])
allowed = []
for name, code in json.load(sys.stdin)["tries"].items():
    try:
        exec(code)
        allowed.append(name)
    except PermissionError:
        pass
print(json.dumps(allowed))
"""


def allowed(host, tries, more="", others=""):
    """The names of those statements that a sandboxed Python handler can run."""
    (host.folder / "trier.py").write_text(TRIER)
    section = f"[plugin exec]\ncommand = {sys.executable} -S trier.py\n{SANDBOX}{more}\n{others}"
    host.configure(section).start().post([{"type": "Try", "tries": tries}])
    wait_for(lambda: host.read_json("stdout") or host.plugin("exec")["failed"])
    assert host.read_json("stdout"), host.read("stderr")
    return set(host.read_json("stdout")[0])


def test_files_are_shut_but_for_those_that_are_named(host):
    for name in ("beside", "given", "secret", "out/old"):
        (host.folder / name).parent.mkdir(exist_ok=True)
        (host.folder / name).write_text("text")
    reads = ["beside", "given", "secret", "signalbus.ini", "theirs", "state/plugins/jsonl/cursor.0"]
    writes = ["beside", "given", "new", "mine", "trier.py", "out/new", "logs/today/new"]
    tries = {f"read {name}": f"open('{name}', 'rb').read()" for name in reads}
    tries |= {f"write {name}": f"open('{name}', 'w')" for name in writes}
    tries |= {
        "system": "open('/etc/passwd').read()",
        "move": "os.mkdir('out/sub'); os.rename('out/old', 'out/sub/old')",
        "remove": "os.remove('given')",
        "truncate": "os.truncate('given', 0)",
        "chmod": "os.chmod('given', 0o644)",
        "link": "os.symlink('../beside', 'out/link')",
    }
    more = "allow_read = given\nallow_write = mine, out, logs/today/\nenv.KEY = ${file:secret}"
    assert allowed(host, tries, more, "[plugin jsonl]\nfile = theirs") == {
        "system", "read given", "write mine", "write out/new", "write logs/today/new", "move"
    }  # fmt: skip


@pytest.mark.parametrize("key", ["allow_read", "folder"])
def test_a_folder_is_read_without_the_config_state_and_secrets_in_it(host, key):
    for name in ("beside", "secret", "env"):
        (host.folder / name).write_text("KEY=text")
    (host.folder / "alias").symlink_to("signalbus.ini")
    names = ["beside", "secret", "env", "alias", "signalbus.ini", "state/plugins/jsonl/cursor.0"]
    tries = {name: f"open('{name}', 'rb').read()" for name in names}
    others = "[plugin jsonl]\nfile = /dev/null\nwhen = model == '${file:secret}'"
    assert allowed(host, tries, f"{key} = .", others) == {"beside"}


def test_the_host_is_out_of_reach(host):
    host.env.update(UNUSED="1", LISTED="1")
    tries = {
        "signal": "os.kill(daemon, 0)",
        "environ": "open(f'/proc/{daemon}/environ').read()",
        "descriptors": "os.readlink(f'/proc/{daemon}/fd/1')",
        "limits": "resource.prlimit(daemon, resource.RLIMIT_CPU)",
        "port": f"socket.create_connection(('127.0.0.1', {host.port}))",
        "socket": "socket.socket(AF_UNIX).connect('state/signalbus.sock')",
        "own worker": "os.kill(os.getppid(), 0)",
        "variables": "assert 'LISTED' in os.environ and 'UNUSED' not in os.environ",
        "no capabilities": "assert 'CapPrm:\\t' + 16 * '0' in open('/proc/self/status').read()",
    }
    assert allowed(host, tries, "env = LISTED") == {"own worker", "variables", "no capabilities"}


@pytest.mark.parametrize("opened", ["", "tcp", "udp", "unix"])
def test_it_connects_only_where_it_may(host, opened):
    if {"udp": 10, "unix": 9}.get(opened, 0) > LANDLOCK:
        pytest.skip("needs a later Landlock")
    tries, items, servers = {}, {"": ""}, []
    for prefix in ("", "other "):
        tcp = socket.create_server(("127.0.0.1", 0))
        udp = socket.socket(type=socket.SOCK_DGRAM)
        udp.bind(("127.0.0.1", 0))
        path = str(host.folder / f"{prefix}s")
        servers += [tcp, udp, socket.create_server(path, family=socket.AF_UNIX)]
        at = tcp.getsockname()
        tries[f"{prefix}tcp"] = f"socket.socket().connect({at})"
        tries[f"{prefix}udp"] = f"socket.socket(type=SOCK_DGRAM).sendto(b'', {udp.getsockname()})"
        tries[f"{prefix}unix"] = f"socket.socket(AF_UNIX).connect('{path}')"
        items = {"tcp": at[1], "udp": f"{udp.getsockname()[1]}/udp", "unix": path} | items
    tries["fast open"] = f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {at})"
    tries["multipath"] = "socket.socket(proto=socket.IPPROTO_MPTCP)"
    tries["listen"] = "s = socket.socket(); s.bind(('127.0.0.1', 0)); s.listen()"
    tries["datagram pair"] = "socket.socketpair(type=SOCK_DGRAM)"
    tries["pair"] = "socket.socketpair()"
    assert allowed(host, tries, f"allow_connect = {items[opened]}") == {"pair", opened} - {""}
    for server in servers:
        server.close()


def test_a_plugin_is_confined_as_it_loads_and_its_defaults_open_nothing(host):
    source = host.folder / "eager.c"
    source.write_text("""
        #include <signalbus/plugin.h>
        #include <stdio.h>
        static const sb_option options[] = {{"file", SB_OPT_PATH, .fallback = "beside"}, {0}};
        static const char *can_read(const char *path)
        {
            FILE *file = fopen(path, "r");
            return file && fclose(file) == 0 ? "yes" : "no";
        }
        __attribute__((constructor)) static void load(void)
        {
            printf("%s %s\\n", can_read("signalbus.ini"), can_read("beside"));
        }
        static sb_status init(const sb_host *host, void **user) { return SB_OK; }
        SB_PLUGIN(.name = "eager", .options = options, .init = init);
    """)
    (host.folder / "beside").touch()
    compile_plugin(source, host.folder / "eager.so")
    done = host.configure(f"[plugin eager]\nuse = eager.so\n{SANDBOX}").run([])
    assert set(done.stdout.splitlines()) == {"no no"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("allow_read = x", "allow_read needs isolation = sandbox"),
        (SANDBOX + "allow_write = .", "cannot write to a folder that holds"),
        (SANDBOX + "allow_write = /dev/null/out", "allow_write: cannot make /dev/null/out"),
        (SANDBOX + "allow_write = /dev/null/folder/", "allow_write: cannot make /dev/null/folder"),
        (SANDBOX + "allow_connect = localhost:443", "cannot tell one host from another"),
        (SANDBOX + "allow_connect = 443, 70000", "expected ports or sockets"),
    ],
)
def test_bad_settings_are_refused(host, lines, message):
    host.configure(f"[plugin jsonl]\nfile = out\n{lines}\n")
    assert message in host.command("check", status=2).stderr


@pytest.mark.parametrize("fault", ["error=ENOSYS", "retval=5"])
def test_a_kernel_that_cannot_do_it_is_refused(host, fault):
    host.configure(f"[plugin jsonl]\nfile = out\n{SANDBOX}")
    calls = "landlock_create_ruleset"
    strace = ["strace", "-fo", "/dev/null", f"--trace={calls}", f"--inject={calls}:{fault}"]
    env = {**host.env, "ASAN_OPTIONS": "detect_leaks=0"}
    command = [*strace, *host.command_line("serve")]
    done = subprocess.run(command, capture_output=True, text=True, env=env, timeout=60)
    assert done.returncode == 2 and "needs Linux 6.12 or later with Landlock" in done.stderr
    assert not (host.folder / "out").exists()


def test_neither_check_nor_a_refused_reload_leaves_a_file(host, plugins):
    host.start().configure(
        f"[plugin ledger]\nfile = new.db\n{SANDBOX}"
        f"[plugin probe]\nuse = {plugins['probe']}\nfile = new\nfault = fail\nin = init\n{SANDBOX}"
    )
    host.command("check")
    assert host.command("reload", status=None).returncode != 0
    assert not list(host.folder.glob("new*"))


def test_a_denied_import_says_what_to_allow(host):
    (host.folder / "helper.py").write_text("WORD = 'helped'")
    (host.folder / "helper.py").chmod(0o600)
    (host.folder / "handlers.py").write_text(
        "import helper, signalbus\nbus = signalbus.SignalBus()\n"
        "@bus.on(signalbus.ModelCallComplete)\nasync def show(event): print(helper.WORD)\n"
    )
    shutil.copytree(ROOT / "plugin-api/python/src/signalbus", host.folder / "signalbus")
    host.env.pop("PYTHONPATH", None)
    section = f"[plugin exec]\ncommand = {sys.executable} -m signalbus handlers.py\n{SANDBOX}"
    host.configure(section).start().post([call()])
    wait_for(lambda: f"add {host.folder}/helper.py to allow_read" in host.read("stderr"))
    wait_for(lambda: host.plugin("exec")["set_aside"] == 1)
    host.configure(section + "allow_read = helper.py\nmode = stream").command("reload")
    host.command("replay", "exec")
    wait_for(lambda: "helped" in host.read("stdout"))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    "command",
    [
        f"{sys.executable} -S main.py",
        f"{sys.executable} -S -m main",
        f"sh -c '{sys.executable} -S main.py | cat'",
        "sh -c './run | cat'",
        "../run\nfolder = empty",
        "perl -Ilib main.pl",
    ],
)
def test_a_script_has_its_modules(host, command):
    files = {
        "main.py": "import package.part",
        "package/__init__.py": "",
        "package/part.py": "import helper",
        "helper.py": "print('found')",
        "run": '#!/bin/sh\n. "${0%/*}/lib/common.sh"',
        "lib/common.sh": "echo found",
        "main.pl": "use My::Helper;",
        "lib/My/Helper.pm": 'print "found\\n";',
        "empty/.keep": "",
    }
    write_files(host.folder, files)
    host.configure(f"[plugin exec]\n{SANDBOX}command = {command}")
    assert host.run([call()]).stdout == "found\n"


def test_only_public_files_of_its_language_count_as_modules(host):
    names = ["helper.py", "keys.py", "named.py", "other.sh", "data/rows.py", ".hid/__init__.py"]
    write_files(host.folder, dict.fromkeys(names, "text"))
    (host.folder / "keys.py").chmod(0o640)
    (host.folder / "linked").symlink_to(".hid")
    tries = {name: f"open('{name}').read()" for name in names}
    assert allowed(host, tries, "env.KEY = ${file:named.py}") == {"helper.py"}


def test_each_worker_has_a_temporary_folder_of_its_own(host):
    shared = host.folder / "tmp"
    write_files(shared, {"theirs": "text"})
    host.env["TMPDIR"] = str(shared)
    tries = {
        "own": "import tempfile; open(tempfile.mkdtemp() + '/left', 'w')",
        "shared": "open('tmp/new', 'w')",
        "theirs": "open('tmp/theirs')",
    }
    assert allowed(host, tries) == {"own"}
    assert list(shared.glob("*/*/left"))
    host.stop()
    assert list(shared.iterdir()) == [shared / "theirs"]


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("chmod 600 signalbus.ini", "no sandbox may change a file's mode"),
        ("cat {}/signalbus.ini", "signalbus.ini to allow_read only if"),
    ],
)
def test_advice_tells_where_a_key_would_not_help_or_would_leak(host, command, advice):
    host.env["LC_ALL"] = "C"
    host.configure(f"[plugin exec]\n{SANDBOX}command = {command.format(host.folder)}")
    host.start().post([call()])
    wait_for(lambda: advice in host.read("stderr"))


def test_a_script_finds_its_interpreter_outside_the_system(host):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", host.folder / "env"], check=True)
    packages = next(host.folder.glob("env/lib/*/site-packages"))
    (packages / "installed.py").write_text("print('found')")
    script = host.folder / "my handler"
    script.write_text(f"#!{host.folder}/env/bin/python\nimport installed\n")
    script.chmod(0o755)
    host.configure(f"[plugin exec]\ncommand = ./my\\ handler\n{SANDBOX}")
    assert host.run([call()]).stdout == "found\n"


def test_rotations_and_a_crash_leave_each_line_once(host):
    host.configure(f"[plugin jsonl]\nfile = logs/out\n{SANDBOX}").start()
    for turn in range(4):
        host.post([call(id=f"{turn}-{i}") for i in range(50)])
        if turn == 2:
            wait_for((host.folder / "logs/out").exists)
            host.kill()
        else:
            host.drain()
        (host.folder / "logs/out").rename(host.folder / f"logs/out.{9 - turn}")
        if turn == 2:
            host.start()
    files = sorted(host.folder.glob("logs/out.*"), reverse=True)
    ids = [json.loads(line)["id"] for file in files for line in file.read_text().splitlines()]
    assert ids == [f"{turn}-{i}" for turn in range(4) for i in range(50)]
    assert host.plugin("jsonl")["last_error"] is None


def test_backtraces_and_restart_work(host, plugins):
    section = f"[plugin probe]\nuse = {plugins['probe']}\nfile = out\nfault = segfault\n{SANDBOX}"
    host.configure(section + "on = ModelCallComplete").start().post(
        [call(service="bad"), call(id="next")]
    )
    wait_for(lambda: host.probed("out") == ["next"])
    assert "misbehave" in host.read("stderr")
    before = host.plugin("probe")["pid"]
    host.command("restart", "probe")
    host.post([call(id="last")])
    wait_for(lambda: host.probed("out") == ["next", "last"])
    assert host.plugin("probe")["pid"] != before
