# install: instructor openinference-instrumentation-instructor openinference-instrumentation-openai
# runs: instructor.create instructor.create
# tools:
from common import QUESTION, start_tracing
from openinference.instrumentation.instructor import InstructorInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from pydantic import BaseModel

provider = start_tracing()
InstructorInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)

import instructor
from openai import OpenAI


class Answer(BaseModel):
    weather: str


client = instructor.from_openai(OpenAI())
for _ in range(2):
    messages = [{"role": "user", "content": QUESTION}]
    client.chat.completions.create(model="gpt-5-mini", response_model=Answer, messages=messages)
