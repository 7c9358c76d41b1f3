pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(nettle REQUIRED IMPORTED_TARGET nettle)
add_host_module(transform host-config host-expr PkgConfig::pcre2 PkgConfig::nettle)
