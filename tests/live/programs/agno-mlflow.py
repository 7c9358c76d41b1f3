# install: agno openai mlflow openinference-instrumentation-agno
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from agno.agent import Agent
from agno.models.openai import OpenAIChat
from common import QUESTION, get_weather

mlflow.agno.autolog()
model = OpenAIChat(id="gpt-5-mini")
Agent(name="forecaster", model=model, tools=[get_weather], telemetry=False).run(QUESTION)
