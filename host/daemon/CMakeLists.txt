pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd gnutls)
add_host_module(daemon host-supervise PkgConfig::microhttpd)
