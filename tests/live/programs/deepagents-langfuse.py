# install: deepagents langfuse
import os

from common import QUESTION, get_weather, start_tracing
from deepagents import create_deep_agent
from langfuse import Langfuse
from langfuse.langchain import CallbackHandler

start_tracing()
# Its own exporter is turned away by the model server.
Langfuse(public_key="none", secret_key="none", base_url=os.environ["OPENAI_BASE_URL"] + "/unused")
agent = create_deep_agent("anthropic:claude-sonnet-4-6", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]}, {"callbacks": [CallbackHandler()]})
