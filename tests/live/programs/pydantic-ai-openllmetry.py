# install: pydantic-ai-slim[anthropic] opentelemetry-instrumentation-anthropic
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor
from pydantic_ai import Agent

start_tracing()
AnthropicInstrumentor().instrument()
Agent.instrument_all()
agent = Agent("anthropic:claude-sonnet-4-6", name="forecaster", tools=[get_weather])
agent.run_stream_sync(QUESTION).get_output()
