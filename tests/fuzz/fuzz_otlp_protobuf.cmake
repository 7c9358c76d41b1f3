target_compile_definitions(fuzz_otlp_protobuf PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
