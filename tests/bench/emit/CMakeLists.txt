pkg_check_modules(gobject REQUIRED IMPORTED_TARGET gobject-2.0)

add_executable(bench-emit emit.c)
target_link_libraries(bench-emit PRIVATE signalbus-shared PkgConfig::gobject)
