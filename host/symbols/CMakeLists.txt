add_helper_program(symbols libdw host-base PkgConfig::libdw stdc++)
