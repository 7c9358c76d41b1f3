add_unit_tests(host-input)
