# install: semantic-kernel openinference-instrumentation-openai
# tools: weather-get_weather
import asyncio
import os

os.environ["SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS"] = "true"

from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.openai import OpenAIInstrumentor
from semantic_kernel import Kernel
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function

OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
kernel = Kernel()
kernel.add_function("weather", kernel_function(get_weather))
model = OpenAIChatCompletion(ai_model_id="gpt-5-mini")
agent = ChatCompletionAgent(service=model, kernel=kernel, name="forecaster")
asyncio.run(agent.get_response(QUESTION))
