# install: agno openai openlit
import openlit
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from common import QUESTION, get_weather

openlit.init(application_name="support", disable_metrics=True)
model = OpenAIChat(id="gpt-5-mini")
Agent(name="forecaster", model=model, tools=[get_weather], telemetry=False).run(QUESTION)
