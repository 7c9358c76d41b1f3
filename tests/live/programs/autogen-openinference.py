# install: autogen-agentchat autogen-ext[openai] openinference-instrumentation-autogen-agentchat
# lacks: cache counts
import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.autogen_agentchat import AutogenAgentChatInstrumentor

AutogenAgentChatInstrumentor().instrument(tracer_provider=start_tracing())
model = OpenAIChatCompletionClient(model="gpt-5-mini")
agent = AssistantAgent("forecaster", model, tools=[get_weather], reflect_on_tool_use=True)
asyncio.run(agent.run(task=QUESTION))
