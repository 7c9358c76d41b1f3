# install: openai-agents langsmith[otel]
import os

os.environ.update(
    LANGSMITH_TRACING="true", LANGSMITH_OTEL_ENABLED="true", LANGSMITH_OTEL_ONLY="true"
)

from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather, start_tracing
from langsmith import Client
from langsmith.wrappers import OpenAIAgentsTracingProcessor

start_tracing()
client = Client()
set_trace_processors([OpenAIAgentsTracingProcessor(client)])
agent = Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)])
Runner.run_sync(agent, QUESTION)
client.flush()
