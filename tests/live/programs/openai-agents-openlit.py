# install: openai-agents openlit>=1.35
import openlit
from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather

set_trace_processors([])
openlit.init(application_name="support", disable_metrics=True)
agent = Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)])
Runner.run_sync(agent, QUESTION)
