"""Calls the daemon through gRPC's own client library, with messages as bytes."""

import grpc
from harness import free_port
from otlp_sender import EVENTS_TO_FILE
from otlp_wire import encode, signal_of

SERVICE = "/opentelemetry.proto.collector."
METHODS = {
    "traces": SERVICE + "trace.v1.TraceService/Export",
    "logs": SERVICE + "logs.v1.LogsService/Export",
    "metrics": SERVICE + "metrics.v1.MetricsService/Export",
}
OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]


def with_grpc(host, settings="", sections=EVENTS_TO_FILE):
    host.grpc_port = getattr(host, "grpc_port", None) or free_port()
    return host.configure(sections, f"grpc = {host.grpc_port}\n{settings}")


def channel(port, certificate=None):
    if certificate:
        credentials = grpc.ssl_channel_credentials(certificate)
        return grpc.secure_channel(f"localhost:{port}", credentials, OPTIONS)
    return grpc.insecure_channel(f"127.0.0.1:{port}", OPTIONS)


def export_on(opened, request, method="traces", **options):
    """Takes bytes, or a request as otlp_wire makes them. Returns the reply's bytes."""
    if isinstance(request, dict):
        method = signal_of(request)
        request = encode(request, method)
    return opened.unary_unary(METHODS.get(method, method))(request, timeout=30, **options)


def outcome(port, request, method="traces", certificate=None, **options):
    """The name of the call's status, and its message or reply."""
    with channel(port, certificate) as opened:
        try:
            return "OK", export_on(opened, request, method, **options)
        except grpc.RpcError as error:
            return error.code().name, error.details()
