# install: llama-index llama-index-llms-openai openlit>=1.35
# runs:
# tools:
import asyncio

import openlit
from common import QUESTION, get_weather
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI

openlit.init(application_name="support", disable_metrics=True)


async def main():
    model = OpenAI("gpt-5-mini")
    await FunctionAgent(name="forecaster", llm=model, tools=[get_weather]).run(QUESTION)


asyncio.run(main())
