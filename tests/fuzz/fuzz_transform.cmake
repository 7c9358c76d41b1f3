target_compile_definitions(fuzz_transform PRIVATE FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
