pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
add_host_module(input host-stage host-otlp host-session PkgConfig::zlib PkgConfig::zstd)
