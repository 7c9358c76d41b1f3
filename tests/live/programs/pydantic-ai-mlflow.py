# install: pydantic-ai-slim[openai] mlflow
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from common import QUESTION, get_weather
from pydantic_ai import Agent

mlflow.pydantic_ai.autolog()
Agent("openai-chat:gpt-5-mini", name="forecaster", tools=[get_weather]).run_sync(QUESTION)
