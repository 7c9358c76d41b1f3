# Builds NAME.so into build/plugins from SOURCES, linked to LIBRARIES.
function(add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE common ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_property(TARGET ${name} PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
  set_target_properties(${name} PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/signalbus/plugins)
endfunction()

add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})
