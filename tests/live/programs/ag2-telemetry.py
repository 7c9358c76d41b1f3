# install: ag2[openai,tracing]
import asyncio

from ag2 import Agent
from ag2.config import OpenAIConfig
from ag2.middleware.builtin.telemetry import TelemetryMiddleware
from common import QUESTION, get_weather, start_tracing

telemetry = TelemetryMiddleware(tracer_provider=start_tracing(), agent_name="forecaster")
config = OpenAIConfig(model="gpt-5-mini")
agent = Agent("forecaster", config=config, tools=[get_weather], middleware=[telemetry])
asyncio.run(agent.ask(QUESTION))
