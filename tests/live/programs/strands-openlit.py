# install: strands-agents[openai] openlit>=1.35
import openlit
from common import QUESTION, get_weather
from strands import Agent, tool
from strands.models.openai import OpenAIModel

openlit.init(application_name="support", disable_metrics=True)
Agent(OpenAIModel(model_id="gpt-5-mini"), tools=[tool(get_weather)], name="forecaster")(QUESTION)
