pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
add_host_module(base PkgConfig::deflate)

file(RELATIVE_PATH home ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/signalbus)
set_source_files_properties(paths.c PROPERTIES COMPILE_DEFINITIONS INSTALLED_HOME="${home}")
