# install: strands-agents[openai]
from common import QUESTION, get_weather, start_tracing
from strands import Agent, tool
from strands.models.openai import OpenAIModel

start_tracing()
Agent(OpenAIModel(model_id="gpt-5-mini"), tools=[tool(get_weather)], name="forecaster")(QUESTION)
