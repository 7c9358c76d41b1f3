add_host_module(input host-journal host-price host-otlp)
