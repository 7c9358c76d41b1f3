pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)
add_executable(bench-otlp-load load.c send_grpc.c send_http.c)
target_link_libraries(bench-otlp-load PRIVATE host-base PkgConfig::nghttp2)
