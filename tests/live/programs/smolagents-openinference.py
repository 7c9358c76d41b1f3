# install: smolagents[openai] openinference-instrumentation-smolagents
# tools: get_weather final_answer
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIServerModel, ToolCallingAgent, tool

SmolagentsInstrumentor().instrument(tracer_provider=start_tracing())
ToolCallingAgent([tool(get_weather)], OpenAIServerModel("gpt-5-mini"), name="forecaster").run(
    QUESTION
)
