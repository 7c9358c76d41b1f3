# install: strands-agents[anthropic] openinference-instrumentation-strands-agents
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.strands_agents import StrandsAgentsToOpenInferenceProcessor
from strands import Agent, tool
from strands.models.anthropic import AnthropicModel

start_tracing(StrandsAgentsToOpenInferenceProcessor())
model = AnthropicModel(model_id="claude-sonnet-4-6", max_tokens=1000)
Agent(model, tools=[tool(get_weather)], name="forecaster")(QUESTION)
