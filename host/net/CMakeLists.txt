pkg_check_modules(gnutls REQUIRED IMPORTED_TARGET gnutls)
add_host_module(net host-base PkgConfig::gnutls)
