pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
add_host_module(config host-event PkgConfig::inih)
