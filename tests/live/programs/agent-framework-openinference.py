# install: agent-framework-core agent-framework-openai openinference-instrumentation-agent-framework
import asyncio

from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatClient
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.agent_framework import AgentFrameworkToOpenInferenceProcessor

start_tracing(AgentFrameworkToOpenInferenceProcessor())
enable_instrumentation()
agent = Agent(client=OpenAIChatClient(model="gpt-5-mini"), name="forecaster", tools=[get_weather])
asyncio.run(agent.run(QUESTION))
