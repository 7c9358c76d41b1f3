# install: agent-framework-core agent-framework-openai opentelemetry-instrumentation-openai
import asyncio

from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatClient
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
enable_instrumentation()
agent = Agent(client=OpenAIChatClient(model="gpt-5-mini"), name="forecaster", tools=[get_weather])
asyncio.run(agent.run(QUESTION))
