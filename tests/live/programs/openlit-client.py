# install: openlit
# runs:
# tools:
import openlit
from common import ask_twice
from openai import OpenAI

openlit.init(application_name="support", disable_metrics=True)
ask_twice(OpenAI())
