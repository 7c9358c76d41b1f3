"""The prometheus, budget and webhook plugins, beside the cost log."""

from measure import Bench
from webhook_server import WebhookServer

BUDGET = "[plugin budget]\nlimit = 1000\n"
SECTIONS = {
    "prometheus": "[plugin prometheus]\n",
    "budget by agent and day": BUDGET + "by = agent\ntimezone = Europe/Paris\n",
    "budget by run": BUDGET + "by = run\n",
}
# The server is Python, and keeps all that it is sent.
WEBHOOKS = {
    "webhook, a request for each event": ("", 100),
    "webhook, batches of 1,000": ("batch = 1000\n", 5),
    "webhook, a storm folded for Slack": ("format = slack\n", 1),
}


def run(bench: Bench) -> None:
    file = bench.event_file()
    baseline = bench.run_seconds("[plugin cost-logger]\nfile = costs.log\n", file)
    bench.show("cost-logger", bench.events / baseline, "events/s")
    for name, sections in SECTIONS.items():
        taken = bench.run_seconds(sections, file)
        bench.show(name, bench.events / taken, "events/s", f"{taken / baseline:.2f}x the time")
    for name, (lines, divisor) in WEBHOOKS.items():
        count = max(bench.events // divisor, 1)
        with WebhookServer() as server:
            sections = f"[plugin webhook]\nurl = {server.url}\n{lines}"
            taken = bench.run_seconds(sections, bench.event_file(count))
        bench.show(name, count / taken, "events/s")
