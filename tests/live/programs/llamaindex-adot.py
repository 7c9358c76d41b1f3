# install: aws-opentelemetry-distro llama-index-core llama-index-llms-openai botocore
import os
import sys
from pathlib import Path

if "OTEL_PYTHON_DISTRO" not in os.environ:
    # Agent observability also leaves out the detectors that ask EC2's metadata service.
    os.environ.update(
        AGENT_OBSERVABILITY_ENABLED="true",
        OTEL_PYTHON_DISTRO="aws_distro",
        OTEL_PYTHON_CONFIGURATOR="aws_configurator",
        OTEL_METRICS_EXPORTER="none",
        AWS_EC2_METADATA_DISABLED="true",
    )
    launcher = Path(sys.executable).with_name("opentelemetry-instrument")
    os.execv(launcher, [launcher, sys.executable, __file__])

import asyncio

from common import QUESTION, get_weather
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI


async def main():
    model = OpenAI("gpt-5-mini", additional_kwargs={"stream_options": {"include_usage": True}})
    await FunctionAgent(name="forecaster", llm=model, tools=[get_weather]).run(QUESTION)


asyncio.run(main())
