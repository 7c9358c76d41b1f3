add_host_module(price host-config host-event host-json)

foreach(name prices.json LICENSE README.md)
  bundle_file(${PROJECT_SOURCE_DIR}/conf/prices/${name} prices/${name})
endforeach()
