target_compile_definitions(fuzz_otlp_json PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
