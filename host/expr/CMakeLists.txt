add_host_module(expr host-event)
