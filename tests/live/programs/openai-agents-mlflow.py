# install: mlflow openai-agents
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather

set_trace_processors([])
mlflow.openai.autolog()
agent = Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)])
Runner.run_sync(agent, QUESTION)
