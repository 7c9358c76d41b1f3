# install: any-agent mcp<2
# lacks: cache counts
from common import QUESTION, get_weather, start_tracing

start_tracing()

from any_agent import AgentConfig, AnyAgent

config = AgentConfig(name="forecaster", model_id="openai:gpt-5-mini", tools=[get_weather])
AnyAgent.create("tinyagent", config).run(QUESTION)
