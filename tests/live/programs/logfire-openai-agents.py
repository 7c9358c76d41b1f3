# install: logfire openai-agents
import logfire
from agents import Agent, Runner, function_tool, set_trace_processors
from common import QUESTION, get_weather

set_trace_processors([])
logfire.configure(send_to_logfire=False, console=False, metrics=False)
logfire.instrument_openai_agents()
Runner.run_sync(
    Agent("forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)]), QUESTION
)
