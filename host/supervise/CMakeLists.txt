add_host_module(supervise host-worker host-input)
