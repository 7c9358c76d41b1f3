add_host_module(backup host-supervise)
