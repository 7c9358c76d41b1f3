add_host_module(cli host-supervise)
target_compile_definitions(host-cli PUBLIC SIGNALBUS_VERSION="${PROJECT_VERSION}")
