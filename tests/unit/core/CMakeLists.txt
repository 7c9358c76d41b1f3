add_unit_tests(host-follow)
