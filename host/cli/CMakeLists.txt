add_host_module(cli host-daemon host-backup)
target_compile_definitions(host-cli PUBLIC SIGNALBUS_VERSION="${PROJECT_VERSION}")
