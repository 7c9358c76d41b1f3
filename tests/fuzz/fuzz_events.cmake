target_compile_definitions(fuzz_events PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
# Beside the bundled prices.
set_target_properties(fuzz_events PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
