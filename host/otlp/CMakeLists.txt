add_host_module(otlp host-config m host-transform)
