# install: mirascope[openai,ops] anthropic google-genai
# tools:
from common import QUESTION, start_tracing
from mirascope import llm, ops

ops.configure(tracer_provider=start_tracing())
ops.instrument_llm()


@ops.trace
def forecaster():
    for _ in range(2):
        llm.Model("openai/gpt-5-mini").call(QUESTION)


forecaster()
