add_host_module(journal host-event)
