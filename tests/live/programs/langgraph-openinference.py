# install: langchain langchain-anthropic openinference-instrumentation-langchain
from common import QUESTION, get_weather, start_tracing
from langchain.agents import create_agent
from openinference.instrumentation.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=start_tracing())
agent = create_agent("anthropic:claude-sonnet-4-6", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
