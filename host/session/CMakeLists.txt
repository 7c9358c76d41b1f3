add_host_module(session host-event)
