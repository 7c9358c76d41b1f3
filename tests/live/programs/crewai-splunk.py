# install: splunk-otel-instrumentation-crewai splunk-otel-instrumentation-openai crewai
# lacks: cache counts
# answer: Thought: Ask.\nAction: get_weather\nAction Input: {"city": "Oslo"}
import os

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")

from common import QUESTION, get_weather, start_tracing
from crewai import Agent, Crew, Task
from crewai.tools import tool
from opentelemetry.instrumentation.crewai import CrewAIInstrumentor
from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor

provider = start_tracing()
CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)
tools = [tool(get_weather)]
agent = Agent(
    role="forecaster", goal="Forecast", backstory="None", llm="gpt-5-mini", tools=tools, max_iter=1
)
task = Task(description=QUESTION, expected_output="A word", agent=agent)
Crew(agents=[agent], tasks=[task]).kickoff()
