# install: beeai-framework openinference-instrumentation-beeai
# tools: final_answer
# answer: {"response": "sunny"}
import asyncio
import os

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

from beeai_framework.agents.requirement import RequirementAgent
from common import QUESTION, start_tracing
from openinference.instrumentation.beeai import BeeAIInstrumentor

BeeAIInstrumentor().instrument(tracer_provider=start_tracing())


async def main():
    agent = RequirementAgent(llm="openai:gpt-5-mini", name="forecaster")
    await agent.run(QUESTION)


asyncio.run(main())
