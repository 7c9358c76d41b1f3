# install: smolagents[openai] opentelemetry-instrumentation-genai-smolagents opentelemetry-instrumentation-genai-openai
# tools:
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor
from opentelemetry.instrumentation.genai.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIServerModel, ToolCallingAgent, tool

start_tracing()
SmolagentsInstrumentor().instrument()
OpenAIInstrumentor().instrument()
model = OpenAIServerModel("gpt-5-mini")
ToolCallingAgent([tool(get_weather)], model, name="forecaster").run(QUESTION)
