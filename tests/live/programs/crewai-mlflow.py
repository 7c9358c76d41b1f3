# install: crewai mlflow
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")
os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")

import mlflow
from common import QUESTION, get_weather
from crewai import Agent, Crew, Task
from crewai.tools import tool

mlflow.crewai.autolog()
mlflow.openai.autolog()
tools = [tool(get_weather)]
agent = Agent(role="forecaster", goal="Forecast", backstory="None", llm="gpt-5-mini", tools=tools)
task = Task(description=QUESTION, expected_output="A word", agent=agent)
Crew(agents=[agent], tasks=[task]).kickoff()
