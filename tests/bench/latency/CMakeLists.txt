# The benchmark compiles this itself. This is for the linters.
add_library(bench-latency OBJECT latency.c)
target_link_libraries(bench-latency PRIVATE plugin-api)
