# The HTTP client of the bundled plugins. Not installed, and no part of the ABI.
add_library(signalbus-http STATIC http.c)
target_link_libraries(signalbus-http PUBLIC common PRIVATE PkgConfig::libcurl)
