pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
find_package(BZip2 REQUIRED)
add_host_module(input host-stage host-otlp host-session PkgConfig::zlib PkgConfig::zstd PkgConfig::lzma
                BZip2::BZip2)
