# install: ddtrace langchain langchain-openai
import os

os.environ.update(
    OTEL_TRACES_EXPORTER="otlp",
    DD_TRACE_AGENT_URL=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
    DD_INSTRUMENTATION_TELEMETRY_ENABLED="false",
    DD_REMOTE_CONFIGURATION_ENABLED="false",
    DD_CRASHTRACKING_ENABLED="false",
    DD_LLMOBS_ENABLED="true",
    DD_LLMOBS_AGENTLESS_ENABLED="false",
    DD_LLMOBS_ML_APP="support",
)

import ddtrace.auto  # noqa: F401
from common import QUESTION, get_weather
from langchain.agents import create_agent

agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})
