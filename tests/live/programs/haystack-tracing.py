# install: haystack-ai opentelemetry-haystack opentelemetry-instrumentation-openai
# runs: haystack.agent
import os

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "false"

from common import QUESTION, get_weather, start_tracing
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import tool
from haystack.tracing import enable_tracing
from haystack_integrations.tracing.opentelemetry import OpenTelemetryTracer
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

enable_tracing(OpenTelemetryTracer(start_tracing().get_tracer("haystack")))
OpenAIInstrumentor().instrument()
agent = Agent(chat_generator=OpenAIChatGenerator(model="gpt-5-mini"), tools=[tool(get_weather)])
agent.run([ChatMessage.from_user(QUESTION)])
