add_unit_tests(host-supervise)
