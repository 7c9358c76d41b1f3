# install: langchain langchain-openai langsmith[otel]
import os

from common import QUESTION, get_weather, start_tracing
from langchain.agents import create_agent
from langchain_core.tracers.langchain import wait_for_all_tracers

os.environ.update(
    LANGSMITH_TRACING="true", LANGSMITH_OTEL_ENABLED="true", LANGSMITH_OTEL_ONLY="true"
)
start_tracing()
agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
wait_for_all_tracers()
