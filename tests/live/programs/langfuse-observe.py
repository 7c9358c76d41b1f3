# install: langfuse openai
import os

from common import ask_twice, get_weather, start_tracing
from langfuse import Langfuse, observe
from langfuse.openai import OpenAI

start_tracing()
# Its own exporter is turned away by the model server.
Langfuse(public_key="none", secret_key="none", base_url=os.environ["OPENAI_BASE_URL"] + "/unused")


@observe(as_type="agent")
def forecaster():
    observe(as_type="tool")(get_weather)("Oslo")
    ask_twice(OpenAI())


forecaster()
