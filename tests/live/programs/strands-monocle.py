# install: monocle-apptrace strands-agents[openai]
from monocle_apptrace import setup_monocle_telemetry

setup_monocle_telemetry(workflow_name="support", monocle_exporters_list="otlp")

from common import QUESTION, get_weather
from strands import Agent, tool
from strands.models.openai import OpenAIModel

Agent(OpenAIModel(model_id="gpt-5-mini"), tools=[tool(get_weather)], name="forecaster")(QUESTION)
