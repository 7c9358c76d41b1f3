add_compile_definitions(SIGNALBUS_VERSION="${PROJECT_VERSION}")
add_helper_program(fetch libcurl PkgConfig::libcurl)
