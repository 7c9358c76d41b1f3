# install: pydantic-ai-slim[openai] logfire
import logfire
from common import QUESTION, get_weather
from pydantic_ai import Agent

logfire.configure(send_to_logfire=False, console=False, metrics=False)
logfire.instrument_pydantic_ai()
logfire.instrument_openai()
Agent("openai-chat:gpt-5-mini", name="forecaster", tools=[get_weather]).run_sync(QUESTION)
