# The tests compile these themselves. This is for the linters.
add_library(abi-sources OBJECT layout.c witness.c witness-1.1.c)
target_link_libraries(abi-sources PRIVATE plugin-api)
