# install: crewai openlit>=1.35
# tools:
import os

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")

import openlit
from common import QUESTION, get_weather
from crewai import Agent, Crew, Task
from crewai.tools import tool

openlit.init(application_name="support", disable_metrics=True)
tools = [tool(get_weather)]
agent = Agent(role="forecaster", goal="Forecast", backstory="None", llm="gpt-5-mini", tools=tools)
task = Task(description=QUESTION, expected_output="A word", agent=agent)
Crew(agents=[agent], tasks=[task]).kickoff()
