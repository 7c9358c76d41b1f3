pkg_check_modules(libffi REQUIRED IMPORTED_TARGET libffi)
add_plugin(ffi SOURCES argument.c ffi.c format.c rule.c signature.c types.c
           LIBRARIES PkgConfig::glib PkgConfig::libffi m ${CMAKE_DL_LIBS})
