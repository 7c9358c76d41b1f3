# install: llama-index-core llama-index-llms-openai llama-index-observability-otel
# runs: FunctionAgent
# tools:
import asyncio

from common import QUESTION, get_weather
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from llama_index.observability.otel import LlamaIndexOpenTelemetry
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

LlamaIndexOpenTelemetry(
    span_exporter=OTLPSpanExporter(), service_name_or_resource="support"
).start_registering()


async def main():
    model = OpenAI("gpt-5-mini")
    await FunctionAgent(name="forecaster", llm=model, tools=[get_weather], streaming=False).run(
        QUESTION
    )


asyncio.run(main())
