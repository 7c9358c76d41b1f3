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
file(GLOB templates RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     template/*/*.* template/*/Makefile template/rust/src/*.rs)
foreach(file ${templates})
  bundle_file(${file} ${file})
endforeach()
file(GLOB modules CONFIGURE_DEPENDS python/src/signalbus/*.py python/src/signalbus/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  bundle_file(${module} template/python-package/${name})
endforeach()

# Not shipped; built so that the compiler and the linters see them.
add_library(plugin-examples OBJECT example/print-cost.c template/c/plugin.c)
target_link_libraries(plugin-examples PRIVATE plugin-api)
