# install: agentscope
# tools:
import asyncio
import os

from agentscope.agent import Agent
from agentscope.credential import OpenAICredential
from agentscope.message import UserMsg
from agentscope.middleware import TracingMiddleware
from agentscope.model import OpenAIChatModel
from common import QUESTION, start_tracing

start_tracing()
credential = OpenAICredential(api_key="none", base_url=os.environ["OPENAI_BASE_URL"])
model = OpenAIChatModel(credential=credential, model="gpt-5-mini")
agent = Agent("forecaster", "Forecast.", model, middlewares=[TracingMiddleware()])


asyncio.run(agent.reply(UserMsg("user", QUESTION)))
