set(plugin ${PROJECT_SOURCE_DIR}/plugins/ffi)
target_sources(fuzz_ffi PRIVATE ${plugin}/format.c ${plugin}/signature.c ${plugin}/types.c)
target_include_directories(fuzz_ffi PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
