# install: langchain langchain-google-genai openinference-instrumentation-langchain openinference-instrumentation-google-genai
from common import QUESTION, get_weather, start_tracing
from langchain.agents import create_agent
from openinference.instrumentation.google_genai import GoogleGenAIInstrumentor
from openinference.instrumentation.langchain import LangChainInstrumentor

start_tracing()
LangChainInstrumentor().instrument()
GoogleGenAIInstrumentor().instrument()
agent = create_agent("google_genai:gemini-2.5-flash", [get_weather], name="forecaster")
agent.invoke({"messages": [("user", QUESTION)]})
