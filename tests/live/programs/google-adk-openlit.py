# install: google-adk openlit>=1.35
import asyncio

import openlit
from common import QUESTION, get_weather
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner

openlit.init(application_name="support", disable_metrics=True)
agent = Agent(name="forecaster", model="gemini-2.5-flash", tools=[get_weather])
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION))
