pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
add_host_module(input host-stage PkgConfig::zlib)
