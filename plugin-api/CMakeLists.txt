add_library(plugin-api INTERFACE)
target_include_directories(plugin-api INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
install(TARGETS plugin-api EXPORT signalbus-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

file(GLOB headers RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS signalbus/*.h)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/signalbus)

add_subdirectory(common)
if(libcurl_FOUND)
  add_subdirectory(http)
endif()
if(sqlite3_FOUND)
  add_subdirectory(ledger)
  add_subdirectory(render)
endif()

# What `signalbus new-plugin` copies.
foreach(header ${headers})
  bundle_file(${header} include/${header})
endforeach()
foreach(name plugin.c Makefile signalbus.ini events.jsonl)
  bundle_file(template/${name} template/${name})
endforeach()

# Not shipped; built so that the compiler and the linters see them.
add_library(plugin-examples OBJECT example/print-cost.c template/plugin.c)
target_link_libraries(plugin-examples PRIVATE plugin-api)
