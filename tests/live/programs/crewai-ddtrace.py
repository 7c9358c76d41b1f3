# install: ddtrace crewai
# tools:
import os

os.environ.update(
    OTEL_TRACES_EXPORTER="otlp",
    DD_TRACE_AGENT_URL=os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
    DD_INSTRUMENTATION_TELEMETRY_ENABLED="false",
    DD_REMOTE_CONFIGURATION_ENABLED="false",
    DD_CRASHTRACKING_ENABLED="false",
    DD_LLMOBS_ENABLED="true",
    DD_LLMOBS_AGENTLESS_ENABLED="false",
    DD_LLMOBS_ML_APP="support",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
)

import ddtrace.auto  # noqa: F401
from common import QUESTION, get_weather
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

model, tools = LLM(model="gpt-5-mini", stream=True), [tool(get_weather)]
agent = Agent(role="forecaster", goal="Forecast", backstory="None", llm=model, tools=tools)
task = Task(description=QUESTION, expected_output="A word", agent=agent)
Crew(agents=[agent], tasks=[task]).kickoff()
