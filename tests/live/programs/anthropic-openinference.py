# install: anthropic openinference-instrumentation-anthropic
# runs:
# tools:
from anthropic import Anthropic
from common import QUESTION, start_tracing
from openinference.instrumentation.anthropic import AnthropicInstrumentor

AnthropicInstrumentor().instrument(tracer_provider=start_tracing())
messages = [{"role": "user", "content": QUESTION}]
request = {"model": "claude-sonnet-4-6", "max_tokens": 1000, "messages": messages}
Anthropic().messages.create(**request)
with Anthropic().messages.stream(**request) as stream:
    stream.get_final_message()
