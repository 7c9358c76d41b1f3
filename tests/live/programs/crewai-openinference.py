# install: crewai openinference-instrumentation-crewai openinference-instrumentation-openai
import os

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false")

from common import QUESTION, get_weather, start_tracing
from crewai import Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

provider = start_tracing()
CrewAIInstrumentor().instrument(tracer_provider=provider, skip_dep_check=True)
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
