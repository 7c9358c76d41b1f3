add_plugin(ffi NEEDS libffi SOURCES argument.c ffi.c format.c rule.c signature.c types.c
           LIBRARIES PkgConfig::glib PkgConfig::libffi m ${CMAKE_DL_LIBS})
