# install: livekit-agents livekit-plugins-openai
import asyncio

from common import QUESTION, get_weather, start_tracing
from livekit.agents import Agent, AgentSession, function_tool, telemetry
from livekit.plugins import openai


@function_tool(name="get_weather")
async def weather(city: str) -> str:
    """Gives the weather."""
    return get_weather(city)


class Forecaster(Agent):
    """Its class gives an agent its name."""


async def main():
    async with AgentSession(llm=openai.LLM(model="gpt-5-mini")) as session:
        await session.start(Forecaster(instructions="Forecast.", tools=[weather]))
        await session.run(user_input=QUESTION)


telemetry.set_tracer_provider(start_tracing())
asyncio.run(main())
