# install: camel-ai openinference-instrumentation-openai mcp<2
# runs:
# tools:
from camel.agents import ChatAgent
from camel.models import ModelFactory
from camel.utils import BaseTokenCounter
from common import QUESTION, get_weather, start_tracing
from openinference.instrumentation.openai import OpenAIInstrumentor


class Counter(BaseTokenCounter):
    """The usual one downloads its vocabulary."""

    count_tokens_from_messages = encode = decode = lambda self, what: len(what)


OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
model = ModelFactory.create("openai", "gpt-5-mini", token_counter=Counter())
ChatAgent(model=model, tools=[get_weather]).step(QUESTION)
