pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
add_host_module(sandbox host-follow host-config PkgConfig::seccomp)
