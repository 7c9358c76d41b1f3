# install: monocle-apptrace langchain langchain-openai
# lacks: cache counts
from monocle_apptrace import setup_monocle_telemetry

setup_monocle_telemetry(workflow_name="support", monocle_exporters_list="otlp")

from common import QUESTION, get_weather
from langchain.agents import create_agent

agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})
