# install: agno anthropic opentelemetry-instrumentation-agno opentelemetry-instrumentation-anthropic
from agno.agent import Agent
from agno.models.anthropic import Claude
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.agno import AgnoInstrumentor
from opentelemetry.instrumentation.anthropic import AnthropicInstrumentor

start_tracing()
AgnoInstrumentor().instrument()
AnthropicInstrumentor().instrument()
model = Claude(id="claude-sonnet-4-6")
Agent(name="forecaster", model=model, tools=[get_weather], telemetry=False).run(QUESTION)
