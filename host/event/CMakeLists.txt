add_host_module(event host-json)
