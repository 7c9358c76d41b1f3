# install: haystack-ai openinference-instrumentation-haystack
# runs: Pipeline
# tools:
import os

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "false"

from common import QUESTION, get_weather, start_tracing
from haystack import Pipeline
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import tool
from openinference.instrumentation.haystack import HaystackInstrumentor

HaystackInstrumentor().instrument(tracer_provider=start_tracing(), skip_dep_check=True)
pipeline = Pipeline()
model = OpenAIChatGenerator(model="gpt-5-mini")
pipeline.add_component("forecaster", Agent(chat_generator=model, tools=[tool(get_weather)]))
pipeline.run({"forecaster": {"messages": [ChatMessage.from_user(QUESTION)]}})
