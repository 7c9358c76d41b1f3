# install: google-genai openlit>=1.35
# runs:
# tools:
import openlit
from common import QUESTION
from google import genai

openlit.init(application_name="support", disable_metrics=True)
client = genai.Client()
client.models.generate_content(model="gemini-2.5-flash", contents=QUESTION)
list(client.models.generate_content_stream(model="gemini-2.5-flash", contents=QUESTION))
