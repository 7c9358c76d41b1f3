add_helper_program(guard libcurl host-json host-base PkgConfig::libcurl)
