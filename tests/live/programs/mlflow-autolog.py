# install: mlflow openai
import os

os.environ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"] = (
    os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
)
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from common import ask_twice, get_weather
from openai import OpenAI

mlflow.openai.autolog()


@mlflow.trace(span_type="AGENT")
def forecaster():
    mlflow.trace(get_weather, span_type="TOOL")("Oslo")
    ask_twice(OpenAI())


forecaster()
