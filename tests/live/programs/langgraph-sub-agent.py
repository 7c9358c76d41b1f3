# install: langchain langchain-anthropic langchain-openai openinference-instrumentation-langchain
# runs: forecaster helper
"""A streamed graph whose tool is another graph, with another provider."""

from common import QUESTION, start_tracing
from langchain.agents import create_agent
from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=start_tracing())


def get_weather(city: str) -> str:
    """Gives the weather."""
    create_agent("openai:gpt-5-mini", name="helper").invoke({"messages": [("user", city)]})
    return "sunny"


agent = create_agent("anthropic:claude-sonnet-4-6", [get_weather], name="forecaster")
list(agent.stream({"messages": [("user", QUESTION)]}, stream_mode="messages"))
