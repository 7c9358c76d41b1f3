pkg_check_modules(cunit REQUIRED IMPORTED_TARGET cunit)

add_library(unit-runner STATIC runner.c)
target_include_directories(unit-runner PUBLIC .)
target_link_libraries(unit-runner PUBLIC PkgConfig::cunit)

# Builds each C file of the folder as a test program, linked to the arguments.
function(add_unit_tests)
  file(GLOB sources CONFIGURE_DEPENDS test_*.c)
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE unit-runner ${ARGN})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120)
  endforeach()
endfunction()

add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})
