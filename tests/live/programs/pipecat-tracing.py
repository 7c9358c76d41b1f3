# install: pipecat-ai[openai,tracing]
# runs: conversation
# tools:
import asyncio

from common import QUESTION
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.frames.frames import EndFrame, LLMRunFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.utils.tracing.setup import setup_tracing
from pipecat.workers.runner import WorkerRunner


async def weather(params):
    await params.result_callback("sunny")


async def main():
    llm = OpenAILLMService(api_key="none", settings=OpenAILLMService.Settings(model="gpt-5-mini"))
    llm.register_function("get_weather", weather)
    tool = FunctionSchema("get_weather", "Gives the weather.", {"city": {"type": "string"}}, [])
    context = LLMContext([{"role": "user", "content": QUESTION}], ToolsSchema([tool]))
    pair = LLMContextAggregatorPair(context)
    worker = PipelineWorker(
        Pipeline([pair.user(), llm, pair.assistant()]),
        params=PipelineParams(enable_metrics=True, enable_usage_metrics=True),
        enable_tracing=True,
    )

    async def talk():
        await worker.queue_frame(LLMRunFrame())
        while len(context.messages) < 4:
            await asyncio.sleep(0.1)
        await worker.queue_frame(EndFrame())

    runner = WorkerRunner()
    await runner.add_workers(worker)
    await asyncio.gather(runner.run(), talk())


setup_tracing("support", OTLPSpanExporter())
asyncio.run(main())
