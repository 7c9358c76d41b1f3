"""The webhook plugin under `serve`: restarts, replay and summaries."""

import signal

import pytest
from harness import call, wait_for
from test_webhook import configure
from webhook_server import WebhookServer

STOPS = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])


@STOPS
@pytest.mark.parametrize("batch", [1, 10])
def test_a_restart_while_retrying_sends_it_again(host, how, batch):
    with WebhookServer(default=503) as server:
        configure(host, server.url, on="ModelCallComplete", batch=batch).start().post([call()])
        server.wait(2)
        host.stop(how)
        server.default = 200
        host.start().drain()
        assert len(server.delivered) == 1
        assert len({(sent.key, sent.body) for sent in server.requests}) == 1


@pytest.mark.parametrize("batch", [1, 10])
def test_a_revoked_token_sets_events_aside_for_replay(host, batch):
    with WebhookServer(default=403) as server:
        options = {"on": "ModelCallComplete", "text": "{seq}", "batch": batch}
        configure(host, server.url + "/SECRET", rate_limit="30/h", **options).start()
        host.post([call()] * 30)
        wait_for(lambda: host.plugin("hook")["set_aside"] == 30)
        assert "SECRET" not in str(host.status()) + host.read("stderr")
        server.default = 200
        host.command("replay", "hook")
        wait_for(lambda: host.plugin("hook")["set_aside"] == 0)
        lines = "\n".join(body["text"] for body in server.delivered).split()
        assert lines == [str(seq) for seq in range(1, 31)]


def test_the_summary_follows_the_window_and_sending_resumes(host):
    with WebhookServer(200, 200, 503) as server:
        configure(host, server.url, on="ModelCallComplete", rate_limit="2/s").start()
        host.post([call()] * 100)
        first, _, refused, summary = server.wait(4)
        assert summary.json["count"] == 98 and refused.time - first.time >= 0.9
        assert (refused.key, refused.body) == (summary.key, summary.body)
        host.post([call(model="later")])
        assert server.wait(5)[4].json["model"] == "later"


def test_the_count_and_the_window_survive_a_crash(host):
    with WebhookServer() as server:
        configure(host, server.url, rate_limit="2/h").start().post([call()] * 10)
        host.drain()
        host.kill()
        host.start().post([call()] * 5)
        host.drain()
        host.stop()
        host.start().stop()
        assert [body.get("count") for body in server.delivered] == [None, None, 13]


def test_a_summary_that_fails_at_shutdown_is_sent_after_the_next_start(host):
    with WebhookServer(200, default=404) as server:
        configure(host, server.url, on="ModelCallComplete", rate_limit="1/h").start()
        host.post([call()] * 10)
        host.drain()
        host.stop()
        server.default = 200
        configure(host, server.url, on="ModelCallComplete").start()
        _, refused, summary = server.wait(3)
        assert summary.json["count"] == 9 and summary.key == refused.key
