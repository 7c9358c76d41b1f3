# install: google-adk openinference-instrumentation-google-adk
import asyncio

from common import QUESTION, get_weather, start_tracing
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from openinference.instrumentation.google_adk import GoogleADKInstrumentor

GoogleADKInstrumentor().instrument(tracer_provider=start_tracing())
agent = Agent(name="forecaster", model="gemini-2.5-flash", tools=[get_weather])
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION))
