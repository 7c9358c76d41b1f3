# install: ag2[openai]<1 openinference-instrumentation-ag2 openinference-instrumentation-openai
# tools:
from autogen import ConversableAgent
from common import QUESTION, start_tracing
from openinference.instrumentation.ag2 import AG2Instrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

start_tracing()
AG2Instrumentor().instrument()
OpenAIInstrumentor().instrument()
agent = ConversableAgent("forecaster", llm_config={"config_list": [{"model": "gpt-5-mini"}]})
agent.generate_reply([{"role": "user", "content": QUESTION}])
