# install: semantic-kernel>1.30 mlflow
# lacks: cache counts
# tools: weather-get_weather
import asyncio
import os

endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] + "/v1/traces"
os.environ.update(OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=endpoint, MLFLOW_DISABLE_TELEMETRY="true")

import mlflow
from common import QUESTION, get_weather
from semantic_kernel import Kernel
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

mlflow.semantic_kernel.autolog()
kernel = Kernel()
kernel.add_function("weather", kernel_function(get_weather))
model = OpenAIChatCompletion(ai_model_id="gpt-5-mini")
agent = ChatCompletionAgent(service=model, kernel=kernel, name="forecaster")
asyncio.run(agent.get_response(QUESTION))
