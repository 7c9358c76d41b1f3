# install: google-genai<3 opentelemetry-instrumentation-google-genai
# runs:
# tools:
from common import QUESTION, get_weather, start_tracing
from google import genai
from opentelemetry.instrumentation.google_genai import GoogleGenAiSdkInstrumentor

start_tracing()
GoogleGenAiSdkInstrumentor().instrument()
client = genai.Client()
chat = client.chats.create(model="gemini-2.5-flash", config={"tools": [get_weather]})
chat.send_message(QUESTION)
