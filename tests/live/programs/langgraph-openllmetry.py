# install: langchain langchain-anthropic opentelemetry-instrumentation-langchain
from common import QUESTION, get_weather, start_tracing
from langchain.agents import create_agent
from opentelemetry.instrumentation.langchain import LangchainInstrumentor

LangchainInstrumentor().instrument(tracer_provider=start_tracing())
agent = create_agent("anthropic:claude-sonnet-4-6", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
