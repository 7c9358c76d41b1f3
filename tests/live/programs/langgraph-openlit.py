# install: langchain langchain-openai openlit
import openlit
from common import QUESTION, get_weather

openlit.init(application_name="support", disable_metrics=True)

from langchain.agents import create_agent

agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
