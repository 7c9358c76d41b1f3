# install: strands-agents[openai] mlflow
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from common import QUESTION, get_weather
from strands import Agent, tool
from strands.models.openai import OpenAIModel

mlflow.strands.autolog()
Agent(OpenAIModel(model_id="gpt-5-mini"), tools=[tool(get_weather)], name="forecaster")(QUESTION)
