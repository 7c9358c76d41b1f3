# install: autogen-agentchat autogen-ext[openai] openlit>=1.35
import asyncio

import openlit
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
from common import QUESTION, get_weather

openlit.init(application_name="support", disable_metrics=True)
model = OpenAIChatCompletionClient(model="gpt-5-mini")
agent = AssistantAgent("forecaster", model, tools=[get_weather], reflect_on_tool_use=True)
asyncio.run(agent.run(task=QUESTION))
