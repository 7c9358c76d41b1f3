add_host_module(follow host-input)
