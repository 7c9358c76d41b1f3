# install: google-adk opentelemetry-instrumentation-google-generativeai
import asyncio

from common import QUESTION, get_weather, start_tracing
from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from opentelemetry.instrumentation.google_generativeai import GoogleGenerativeAiInstrumentor

GoogleGenerativeAiInstrumentor().instrument(tracer_provider=start_tracing())
agent = Agent(name="forecaster", model="gemini-2.5-flash", tools=[get_weather])
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION))
