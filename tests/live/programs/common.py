"""What the Python programs share.

Comments at the head of a program say what to `install` for it, and, where those are not
forecaster and get_weather, which `runs` and `tools` it exports. `lacks` says that it exports no
`cache counts`, no `cached input` at all or no `true output`. `note` is the cost_note that its calls
must have, and `answer` is what the model must say to it.
"""

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

QUESTION = "What is the weather in Oslo?"


def start_tracing(*processors):
    provider = TracerProvider()
    for processor in processors:
        provider.add_span_processor(processor)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider


def get_weather(city: str) -> str:
    """Gives the weather.

    Args:
        city: Where.
    """
    return "sunny"


def ask_twice(client, model="gpt-5-mini"):
    """Two plain calls through OpenAI's client."""
    for _ in range(2):
        client.chat.completions.create(
            model=model, messages=[{"role": "user", "content": QUESTION}]
        )
