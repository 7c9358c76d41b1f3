# install: mcp-agent[openai] mcp<2
import asyncio
import os

from common import QUESTION, get_weather
from mcp_agent.agents.agent import Agent
from mcp_agent.app import MCPApp
from mcp_agent.config import Settings
from mcp_agent.workflows.llm.augmented_llm_openai import OpenAIAugmentedLLM

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
settings = Settings(
    otel={"enabled": True, "exporters": [{"otlp": {"endpoint": endpoint}}]},
    openai={"default_model": "gpt-5-mini"},
    usage_telemetry={"enabled": False},
)


async def main():
    agent = Agent(name="forecaster", instruction="Forecast.", functions=[get_weather])
    async with MCPApp(name="support", settings=settings).run(), agent:
        model = await agent.attach_llm(OpenAIAugmentedLLM)
        await model.generate_str(QUESTION)


asyncio.run(main())
