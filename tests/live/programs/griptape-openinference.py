# install: griptape openinference-instrumentation-openai
# runs:
# tools:
from common import QUESTION, start_tracing
from griptape.drivers.prompt.openai import OpenAiChatPromptDriver
from griptape.structures import Agent
from griptape.tokenizers import SimpleTokenizer
from openinference.instrumentation.openai import OpenAIInstrumentor

OpenAIInstrumentor().instrument(tracer_provider=start_tracing())
# The usual tokenizer downloads its vocabulary.
tokenizer = SimpleTokenizer(characters_per_token=4, max_input_tokens=9999, max_output_tokens=999)
agent = Agent(
    prompt_driver=OpenAiChatPromptDriver(model="gpt-5-mini", tokenizer=tokenizer, stream=True)
)
for _ in range(2):
    agent.run(QUESTION)
