# install: mlflow langchain langchain-anthropic
# lacks: cache writes
# note: missing count: cache_write_tokens
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow.langchain
from common import QUESTION, get_weather
from langchain.agents import create_agent

mlflow.langchain.autolog()
agent = create_agent("anthropic:claude-sonnet-4-6", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
