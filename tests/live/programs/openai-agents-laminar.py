# install: lmnr[all] openai-agents
import os

from agents import Agent, Runner, function_tool
from common import QUESTION, get_weather
from lmnr import Laminar

url, _, port = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"].rpartition(":")
Laminar.initialize("none", base_url=url, http_port=int(port), force_http=True)
agent = Agent(name="forecaster", model="gpt-5-mini", tools=[function_tool(get_weather)])
Runner.run_sync(agent, QUESTION)
Laminar.shutdown()
