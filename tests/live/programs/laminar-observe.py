# install: lmnr openai
import os

from common import ask_twice, get_weather
from lmnr import Laminar, observe
from openai import OpenAI

url, _, port = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"].rpartition(":")
Laminar.initialize("none", base_url=url, http_port=int(port), force_http=True)


@observe()
def forecaster():
    observe(span_type="TOOL")(get_weather)("Oslo")
    ask_twice(OpenAI())


forecaster()
Laminar.shutdown()
