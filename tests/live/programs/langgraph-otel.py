# install: langchain langchain-openai opentelemetry-instrumentation-genai-langchain
from common import QUESTION, get_weather, start_tracing
from langchain.agents import create_agent
from opentelemetry.instrumentation.genai.langchain import LangChainInstrumentor

LangChainInstrumentor().instrument(tracer_provider=start_tracing())
agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
