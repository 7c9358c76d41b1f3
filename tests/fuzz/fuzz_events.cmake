target_compile_definitions(fuzz_events PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
