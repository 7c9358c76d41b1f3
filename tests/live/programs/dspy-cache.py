# install: dspy openinference-instrumentation-dspy
# tools:
# answer: <forecast>sunny</forecast>
"""DSPy's cache is on by default, and answers the second run."""

import os

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"

import dspy
from common import QUESTION, start_tracing
from openinference.instrumentation.dspy import DSPyInstrumentor

DSPyInstrumentor().instrument(tracer_provider=start_tracing())
dspy.configure(lm=dspy.LM("openai/gpt-5-mini", temperature=1.0, max_tokens=16000))


class forecaster(dspy.Module):
    def forward(self, question):
        return dspy.Predict("question -> forecast")(question=question)


for _ in range(2):
    forecaster()(QUESTION)
