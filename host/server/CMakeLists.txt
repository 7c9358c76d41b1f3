pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_library(HTTP_PARSER http_parser REQUIRED)
add_host_module(server host-input host-net PkgConfig::nghttp2 PkgConfig::zstd ${HTTP_PARSER})
