add_host_module(price host-config)
