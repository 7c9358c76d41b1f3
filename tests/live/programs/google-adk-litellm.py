# install: google-adk litellm
# note: doubtful count: output_tokens
import asyncio
import os

from common import QUESTION, get_weather, start_tracing
from google.adk.agents import Agent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
start_tracing()
agent = Agent(name="forecaster", model=LiteLlm("openai/gpt-5-mini"), tools=[get_weather])
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION))
