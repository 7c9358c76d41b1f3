# install: upsonic anthropic<1 sentry-sdk<3
import os

from common import QUESTION, get_weather
from upsonic import Agent, Task
from upsonic.integrations import DefaultTracingProvider

tracing = DefaultTracingProvider(endpoint=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces")
agent = Agent("anthropic/claude-sonnet-4-6", name="forecaster", instrument=tracing)
print(agent.do(Task(QUESTION, tools=[get_weather])))
