# Builds NAME.so into build/plugins from SOURCES and the texts to EMBED, linked to LIBRARIES.
# It is left out if the optional library that it NEEDS was not found.
function(add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NEEDS "SOURCES;LIBRARIES;EMBED")
  if(arg_NEEDS AND NOT ${arg_NEEDS}_FOUND)
    leave_out(plugins/${name}.so ${arg_NEEDS})
    return()
  endif()
  add_library(${name} MODULE ${arg_SOURCES})
  foreach(source ${arg_EMBED})
    embed_file(${name} ${source})
  endforeach()
  target_link_libraries(${name} PRIVATE common ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  set_property(TARGET ${name} PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
  set_target_properties(${name} PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/signalbus/plugins)
endfunction()

add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})
