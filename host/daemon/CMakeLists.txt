add_host_module(daemon host-supervise host-server host-follow)
