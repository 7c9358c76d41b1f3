set(plugin ${PROJECT_SOURCE_DIR}/plugins/alert)
target_sources(fuzz_fire PRIVATE ${plugin}/grouping.c ${plugin}/measure.c)
target_include_directories(fuzz_fire PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(fuzz_fire PRIVATE m)
