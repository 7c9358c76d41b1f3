add_host_module(input host-stage)
