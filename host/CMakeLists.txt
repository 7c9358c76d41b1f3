# Builds the folder's C files as the static library host-NAME, linked to the other arguments.
function(add_host_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
  add_library(host-${name} STATIC ${sources})
  set_property(TARGET host-${name} PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
  target_include_directories(host-${name} PUBLIC ${PROJECT_SOURCE_DIR}/host)
  target_link_libraries(host-${name} PUBLIC common Threads::Threads ${ARGN})
endfunction()

add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(signalbus main.c)
target_link_libraries(signalbus PRIVATE host-cli)
set_target_properties(signalbus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(TARGET signalbus PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
install(TARGETS signalbus)
