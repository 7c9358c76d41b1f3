# install: agno openai openinference-instrumentation-agno
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.agno import AgnoInstrumentor

AgnoInstrumentor().instrument(tracer_provider=start_tracing())
model = OpenAIChat(id="gpt-5-mini")
Agent(name="forecaster", model=model, tools=[get_weather], telemetry=False).run(QUESTION)
