# install: google-adk litellm openinference-instrumentation-google-adk openinference-instrumentation-litellm
import asyncio
import os

from common import QUESTION, get_weather, start_tracing
from google.adk.agents import Agent
from google.adk.models.lite_llm import LiteLlm
from google.adk.runners import InMemoryRunner
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from openinference.instrumentation.litellm import LiteLLMInstrumentor

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
provider = start_tracing()
GoogleADKInstrumentor().instrument(tracer_provider=provider)
LiteLLMInstrumentor().instrument(tracer_provider=provider)
agent = Agent(name="forecaster", model=LiteLlm("openai/gpt-5-mini"), tools=[get_weather])
asyncio.run(InMemoryRunner(agent).run_debug(QUESTION))
