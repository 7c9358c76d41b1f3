# install: dspy openinference-instrumentation-dspy openinference-instrumentation-litellm
# tools:
# answer: <forecast>sunny</forecast>
import os

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import dspy
from common import QUESTION, start_tracing
from openinference.instrumentation.dspy import DSPyInstrumentor
from openinference.instrumentation.litellm import LiteLLMInstrumentor

provider = start_tracing()
DSPyInstrumentor().instrument(tracer_provider=provider)
LiteLLMInstrumentor().instrument(tracer_provider=provider)
dspy.configure(lm=dspy.LM("openai/gpt-5-mini", cache=False, temperature=1.0, max_tokens=16000))


class forecaster(dspy.Module):
    def forward(self, question):
        ask = dspy.Predict("question -> forecast")
        return ask(question=ask(question=question).forecast)


forecaster()(QUESTION)
