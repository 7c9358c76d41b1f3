target_compile_definitions(fuzz_otlp_protobuf PRIVATE FUZZ_CONFIG="${PROJECT_BINARY_DIR}/default.ini")
# Beside the bundled prices.
set_target_properties(fuzz_otlp_protobuf PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
