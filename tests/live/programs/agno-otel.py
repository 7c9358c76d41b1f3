# install: agno anthropic opentelemetry-instrumentation-genai-agno opentelemetry-instrumentation-genai-anthropic
from agno.agent import Agent
from agno.models.anthropic import Claude
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.genai.agno import AgnoInstrumentor
from opentelemetry.instrumentation.genai.anthropic import AnthropicInstrumentor

start_tracing()
AgnoInstrumentor().instrument()
AnthropicInstrumentor().instrument()
model = Claude(id="claude-sonnet-4-6")
Agent(name="forecaster", model=model, tools=[get_weather], telemetry=False).run(QUESTION)
