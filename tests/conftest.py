import contextlib
import shutil

import pytest
from browser import Browser
from harness import ROOT, Host, compile_plugin


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")


@pytest.fixture
def long(request):
    return request.config.getoption("--long")


@pytest.fixture
def make_host(tmp_path):
    """Makes hosts, each in a folder of its own, and stops their daemons afterwards."""
    hosts = []

    def make(name):
        hosts.append(Host(tmp_path / name))
        return hosts[-1]

    yield make
    for made in hosts:
        made.close()


@pytest.fixture
def host(make_host):
    return make_host("host")


@pytest.fixture(scope="session")
def plugins(tmp_path_factory):
    """The paths of the test plugins, by name, each built once."""
    folder = tmp_path_factory.mktemp("plugins")
    sources = (ROOT / "tests/e2e/plugins").glob("*.c")
    return {path.stem: compile_plugin(path, folder / f"{path.stem}.so") for path in sources}


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    program = shutil.which("chromium") or pytest.skip("needs chromium")
    with contextlib.closing(Browser(program, tmp_path_factory.mktemp("browser"))) as started:
        yield started


@pytest.fixture
def browser(chromium):
    """The one browser of all tests, with no cookies, in a window 1280 pixels wide."""
    chromium.reset()
    yield chromium
    chromium.open("about:blank")
