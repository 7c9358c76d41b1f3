# install: openai-agents openinference-instrumentation-openai-agents
from agents import Agent, Runner, function_tool
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

OpenAIAgentsInstrumentor().instrument(tracer_provider=start_tracing())
Runner.run_sync(
    Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)]), QUESTION
)
