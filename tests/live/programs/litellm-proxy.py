# install: litellm[proxy] opentelemetry-instrumentation-openai
# runs:
# tools:
"""An application that reaches Claude through a proxy with OpenAI's API. Both export."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from common import ask_twice, start_tracing
from openai import OpenAI
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

PORT = 14000
Path("proxy.yaml").write_text("""
model_list: [{model_name: claude-sonnet-4-6, litellm_params: {model: anthropic/claude-sonnet-4-6}}]
litellm_settings: {callbacks: [otel]}
general_settings: {master_key: sk-only-for-this-test}
""")
command = [Path(sys.executable).with_name("litellm"), "--config", "proxy.yaml"]
settings = {"OTEL_SERVICE_NAME": "llm-gateway", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
with subprocess.Popen(
    [*command, "--host", "127.0.0.1", "--port", str(PORT)], env=os.environ | settings
) as proxy:
    try:
        while proxy.poll() is None and socket.socket().connect_ex(("127.0.0.1", PORT)):
            time.sleep(0.5)
        OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
        client = OpenAI(base_url=f"http://127.0.0.1:{PORT}/v1", api_key="sk-only-for-this-test")
        ask_twice(client, "claude-sonnet-4-6")
        time.sleep(8)  # For the proxy's exporter.
    finally:
        proxy.terminate()
