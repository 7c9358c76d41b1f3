"""`signalbus new-plugin`, and what it makes."""

import subprocess
import sys

import pytest
from harness import ROOT, call


def start_plugin(host, language):
    if language == "rust":  # Debian's tools, whatever rustup has installed beside them.
        host.env |= {"PATH": "/usr/bin:/bin", "CARGO_HOME": str(host.folder / "cargo")}
    host.command("new-plugin", "--language", language, "dear-calls")
    host.ini = host.folder / "dear-calls/signalbus.ini"
    return host.ini.parent


def make_test(host, folder):
    command = ["make", "test"]
    return subprocess.run(command, cwd=folder, env=host.env, capture_output=True, text=True)


@pytest.mark.parametrize("language", ["c", "python", "rust"])
def test_its_test_passes_until_the_output_changes(host, language):
    folder = start_plugin(host, language)
    done = make_test(host, folder)
    assert done.returncode == 0 and "The test passed" in done.stdout, done.stderr

    forging = host.run([call(cost_usd=1, model="first\nsecond")]).stdout
    assert forging.count("\n") == 1 and "first\\nsecond" in forging

    host.ini.write_text(host.ini.read_text().replace("0.01", "0.0001"))
    done = make_test(host, folder)
    assert done.returncode != 0 and "Planner" in done.stdout


def test_a_panic_fails_one_event(host):
    folder = start_plugin(host, "rust")
    source = folder / "src/lib.rs"
    test = "        if cost_picousd >"
    source.write_text(source.read_text().replace(test, "assert!(cost_picousd > 0);" + test))
    subprocess.run(["make"], cwd=folder, env=host.env, check=True)
    done = host.run([call(cost_usd=0), call(cost_usd=1)], status=1)
    assert "plugin panicked at src/lib.rs:46" in done.stderr and "crashed" not in done.stderr
    assert done.stdout.count("spent $1") == 1


def test_a_crash_in_rusts_library_names_the_authors_line(host):
    folder = start_plugin(host, "rust")
    source = folder / "src/lib.rs"
    write = "host.write(&self.file, &host.render_line(&self.line, event));"
    source.write_text(source.read_text().replace(write, "std::process::abort();"))
    subprocess.run(["make"], cwd=folder, env=host.env, check=True)
    assert "seq 1, in handle at lib.rs:47" in host.run([call(cost_usd=1)], status=1).stderr


def test_a_rust_plugin_keeps_its_totals_across_a_restart(host):
    source = start_plugin(host, "rust") / "src/lib.rs"
    edits = {
        "    file: File,": "file: File, seen: Vec<u8>,",
        "Ok(Plugin {": "Ok(Plugin { seen: host.saved_state(),",
        "let cost_picousd": "self.seen.push(event.base().seq as u8); let cost_picousd",
        "&host.render_line(&self.line, event)": '&format!("{:?}\\n", self.seen)',
        "_host: &Host) -> Result<()> {": "h: &Host) -> Result<()> { h.save_state(&self.seen);",
    }
    for old, new in edits.items():
        source.write_text(source.read_text().replace(old, new))
    subprocess.run(["make"], cwd=source.parents[1], env=host.env, check=True)
    host.ini = host.folder / "signalbus.ini"
    host.configure("[plugin r]\nuse = dear-calls/dear-calls.so\nfile = seen").start()
    for _ in range(2):
        host.post([call(cost_usd=1)])
        host.drain()
        host.command("restart", "r")
    assert host.read("seen") == "[1]\n[1, 2]\n"


def test_the_python_script_runs_without_a_host(host):
    folder = start_plugin(host, "python")
    command = [sys.executable, "-m", "signalbus", "handlers.py"]
    events = (folder / "events.jsonl").read_text()
    output = subprocess.check_output(command, input=events, cwd=folder, text=True)
    assert output == (folder / "expected.txt").read_text()


def test_the_rust_is_clean(host):
    folder = start_plugin(host, "rust")
    subprocess.run(["cargo", "fmt", "--check"], cwd=folder, env=host.env, check=True)
    subprocess.run(
        ["cargo", "clippy", "--", "-D", "warnings"], cwd=folder, env=host.env, check=True
    )


def test_the_rust_bindings_are_those_of_the_headers():
    subprocess.run([ROOT / "scripts/generate-bindings", "--check"], check=True)


def test_mistakes_are_refused_and_make_nothing(host):
    assert '"python"' in host.command("new-plugin", "--language=pyton", "a", status=2).stderr
    assert "expected a name" in host.command("new-plugin", "a b", status=2).stderr
    assert [path.name for path in host.folder.iterdir()] == ["signalbus.ini"]
    assert "File exists" in host.command("new-plugin", "signalbus.ini", status=2).stderr
