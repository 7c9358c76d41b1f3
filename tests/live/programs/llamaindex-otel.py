# install: llama-index-core llama-index-llms-openai opentelemetry-instrumentation-genai-llama-index opentelemetry-instrumentation-genai-openai
import asyncio

from common import QUESTION, get_weather, start_tracing
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from opentelemetry.instrumentation.genai.llama_index import LlamaIndexInstrumentor
from opentelemetry.instrumentation.genai.openai import OpenAIInstrumentor

LlamaIndexInstrumentor().instrument(tracer_provider=start_tracing())
OpenAIInstrumentor().instrument()


async def main():
    model = OpenAI("gpt-5-mini")
    await FunctionAgent(name="forecaster", llm=model, tools=[get_weather], streaming=False).run(
        QUESTION
    )


asyncio.run(main())
