# Builds the folder's C files as the static library host-NAME, linked to the other arguments.
function(add_host_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
  add_library(host-${name} STATIC ${sources})
  set_property(TARGET host-${name} PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
  target_include_directories(host-${name} PUBLIC ${PROJECT_SOURCE_DIR}/host)
  target_link_libraries(host-${name} PUBLIC common Threads::Threads ${ARGN})
endfunction()

# Builds the folder's C files as the program signalbus-NAME, which the host runs, linked to the other
# arguments. It is left out if the optional library that it `needs` was not found.
function(add_helper_program name needs)
  set(program signalbus-${name})
  if(NOT ${needs}_FOUND)
    leave_out(${program} ${needs})
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_executable(${program} ${sources})
  target_link_libraries(${program} PRIVATE ${ARGN})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  install(TARGETS ${program} DESTINATION ${CMAKE_INSTALL_LIBDIR}/signalbus)
endfunction()

add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(signalbus main.c)
target_link_libraries(signalbus PRIVATE host-cli)
set_target_properties(signalbus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(TARGET signalbus PROPERTY INTERPROCEDURAL_OPTIMIZATION ${optimise_across_files})
install(TARGETS signalbus)
