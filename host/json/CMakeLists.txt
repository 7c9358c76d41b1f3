find_package(simdjson REQUIRED)
add_host_module(json host-base)
target_link_libraries(host-json PRIVATE simdjson::simdjson)
