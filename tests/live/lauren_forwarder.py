"""The agent of lauren_agent.py on a provider's real SDK, forwarded to the host with one line.

Usage: lauren_forwarder.py anthropic|openai MODEL BASE_URL
"""

import asyncio
import sys

import signalbus
from lauren_agent import QUESTION, SupportAgent
from lauren_ai import LLMConfig, SignalBus
from lauren_ai._agents import AGENT_META
from lauren_ai._transport._anthropic import AnthropicTransport
from lauren_ai._transport._openai import OpenAITransport
from lauren_ai.testing import TestClient

PROVIDERS = {
    "anthropic": (LLMConfig.for_anthropic, AnthropicTransport),
    "openai": (LLMConfig.for_openai, OpenAITransport),
}


async def main(provider, model, base_url):
    bus = SignalBus()
    signalbus.forward(bus, service="shop")

    configure, transport = PROVIDERS[provider]
    getattr(SupportAgent, AGENT_META).model = model
    config = configure(model, api_key="unused", base_url=base_url)
    await TestClient(SupportAgent(), transport(config), signals=bus).run_async(QUESTION)


asyncio.run(main(*sys.argv[1:]))
