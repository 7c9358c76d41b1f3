add_host_module(stage host-journal host-price host-transform)
