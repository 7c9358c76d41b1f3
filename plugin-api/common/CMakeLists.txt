# What the host and the bundled plugins both need. It is not installed, and is no part of the ABI.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(common STATIC ${sources})
set_property(TARGET common PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
target_link_libraries(common PUBLIC plugin-api PkgConfig::glib)
