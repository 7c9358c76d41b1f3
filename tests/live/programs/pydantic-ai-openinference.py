# install: pydantic-ai-slim[anthropic] openinference-instrumentation-pydantic-ai
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.pydantic_ai import OpenInferenceSpanProcessor
from pydantic_ai import Agent

start_tracing(OpenInferenceSpanProcessor())
Agent.instrument_all()
Agent("anthropic:claude-sonnet-4-6", name="forecaster", tools=[get_weather]).run_sync(QUESTION)
