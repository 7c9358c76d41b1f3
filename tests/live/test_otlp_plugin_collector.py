"""The otlp plugin's spans, through a real Collector to a second signalbus."""

import contextlib
import shutil

import pytest
from harness import generated, is_listening, wait_for
from producer_checks import RECORDINGS, load
from relay_tools import BOOKS, assert_same_books, final_forms
from test_exporters import Collector

pytestmark = pytest.mark.skipif(not shutil.which("otelcol"), reason="otelcol is not on PATH")


@pytest.mark.parametrize("encoding", ["proto", "json"])
@pytest.mark.parametrize("options", ["", "memory = 0"], ids=["held", "corrected"])
def test_the_books_are_the_same(host, make_host, encoding, options):
    second = make_host("second").configure(BOOKS).start()
    settings = {"endpoint": f"http://127.0.0.1:{second.port}", "encoding": encoding}
    requests = [request for folder in sorted(RECORDINGS.iterdir()) for request in load(folder)[0]]
    with contextlib.closing(Collector(second, "otlp_http", settings)) as collector:
        wait_for(lambda: is_listening(collector.port))
        host.configure(f"{BOOKS}[plugin otlp]\nurl = http://127.0.0.1:{collector.port}\n{options}")
        host.run(requests)
        host.run(generated(3000))
        wait_for(lambda: final_forms(second) == final_forms(host))
    second.drain()
    assert_same_books(host, second)
