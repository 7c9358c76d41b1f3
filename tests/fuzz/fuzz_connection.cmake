target_compile_definitions(fuzz_connection PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
# Beside the bundled prices.
set_target_properties(fuzz_connection PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
