# install: lmnr[all] langchain langchain-openai
import os

from common import QUESTION, get_weather
from langchain.agents import create_agent
from lmnr import Laminar

url, _, port = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"].rpartition(":")
Laminar.initialize("none", base_url=url, http_port=int(port), force_http=True)
agent = create_agent("openai:gpt-5-mini", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
Laminar.shutdown()
