# install: promptflow-tracing openai
# tools:
import json
import os

os.environ["PF_DISABLE_TRACING"] = "false"

import common
from openai import OpenAI
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import get_tracer_provider
from promptflow.tracing import start_trace, trace

start_trace()
get_tracer_provider().add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
get_weather = trace(common.get_weather)
city = {"type": "object", "properties": {"city": {"type": "string"}}}
tools = [{"type": "function", "function": {"name": "get_weather", "parameters": city}}]


@trace
def forecaster(question):
    client, messages = OpenAI(), [{"role": "user", "content": question}]
    while True:
        reply = client.chat.completions.create(model="gpt-5-mini", messages=messages, tools=tools)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            weather = get_weather(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": weather})


forecaster(common.QUESTION)
