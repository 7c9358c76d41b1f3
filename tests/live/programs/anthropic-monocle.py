# install: monocle-apptrace anthropic
# runs: support support
# tools:
from monocle_apptrace import setup_monocle_telemetry

setup_monocle_telemetry(workflow_name="support", monocle_exporters_list="otlp")

from anthropic import Anthropic
from common import QUESTION

messages = [{"role": "user", "content": QUESTION}]
for _ in range(2):
    Anthropic().messages.create(model="claude-sonnet-4-6", max_tokens=1000, messages=messages)
