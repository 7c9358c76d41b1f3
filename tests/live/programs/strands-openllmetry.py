# install: strands-agents[openai] opentelemetry-instrumentation-openai
from common import QUESTION, get_weather, start_tracing
from opentelemetry.instrumentation.openai import OpenAIInstrumentor
from strands import Agent, tool
from strands.models.openai import OpenAIModel

OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
Agent(OpenAIModel(model_id="gpt-5-mini"), tools=[tool(get_weather)], name="forecaster")(QUESTION)
