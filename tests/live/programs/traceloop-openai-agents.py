# install: traceloop-sdk openai-agents httpx
import os

from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather
from traceloop.sdk import Traceloop

set_trace_processors([])
Traceloop.init("support", os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"], telemetry_enabled=False)
Runner.run_sync(
    Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)]), QUESTION
)
