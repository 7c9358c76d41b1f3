# The tests compile these themselves, as a user would. This is for the linters.
file(GLOB sources CONFIGURE_DEPENDS plugins/*.c)
add_library(test-plugins OBJECT ${sources})
target_link_libraries(test-plugins PRIVATE plugin-api)
