# install: crewai opentelemetry-instrumentation-crewai opentelemetry-instrumentation-openai
# tools:
import os

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")

from common import QUESTION, get_weather, start_tracing
from crewai import Agent, Crew, Task
from crewai.tools import tool
from opentelemetry.instrumentation.crewai import CrewAIInstrumentor
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

provider = start_tracing()
CrewAIInstrumentor().instrument(tracer_provider=provider)
OpenAIInstrumentor().instrument(tracer_provider=provider)
agent = Agent(
    role="forecaster",
    goal="Forecast",
    backstory="None",
    llm="gpt-5-mini",
    tools=[tool(get_weather)],
)
task = Task(description=QUESTION, expected_output="A word", agent=agent)
Crew(agents=[agent], tasks=[task]).kickoff()
