# install: azure-ai-projects openai azure-core-tracing-opentelemetry
# lacks: cache counts
# tools:
import os

from azure.ai.projects.telemetry import AIProjectInstrumentor
from azure.core.settings import settings
from common import QUESTION, start_tracing
from openai import OpenAI

os.environ["AZURE_EXPERIMENTAL_ENABLE_GENAI_TRACING"] = "true"
settings.tracing_implementation = "opentelemetry"
start_tracing()
AIProjectInstrumentor().instrument()
agent = {"name": "forecaster", "type": "agent_reference"}
OpenAI().responses.create(model="gpt-5-mini", input=QUESTION, extra_body={"agent_reference": agent})
