# install: openai-agents opentelemetry-instrumentation-genai-openai-agents opentelemetry-instrumentation-genai-openai
from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.instrumentation.genai.openai_agents import OpenAIAgentsInstrumentor

set_trace_processors([])
start_tracing()
OpenAIAgentsInstrumentor().instrument()
OpenAIInstrumentor().instrument()
agent = Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)])
Runner.run_sync(agent, QUESTION)
