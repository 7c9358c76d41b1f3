# install: haystack-ai mlflow opentelemetry-haystack
# runs: haystack.agent
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "false"

import mlflow
from common import QUESTION, get_weather
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import tool

mlflow.haystack.autolog()
agent = Agent(chat_generator=OpenAIChatGenerator(model="gpt-5-mini"), tools=[tool(get_weather)])
agent.run([ChatMessage.from_user(QUESTION)])
