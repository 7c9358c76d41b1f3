add_executable(bench-otlp-load load.c)
target_link_libraries(bench-otlp-load PRIVATE host-base)
