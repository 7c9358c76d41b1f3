file(GLOB sources CONFIGURE_DEPENDS *.c)

add_library(signalbus-bus STATIC ${sources})
add_library(signalbus-shared SHARED ${sources})
foreach(target signalbus-bus signalbus-shared)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
  target_link_libraries(${target} PUBLIC plugin-api Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME signalbus)
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(signalbus-shared PROPERTIES
  VERSION 1.0.0 SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
# nodelete: a thread that has emitted runs our code when it exits, even after a dlclose.
target_link_options(signalbus-shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)

set_target_properties(signalbus-shared PROPERTIES EXPORT_NAME signalbus)
install(TARGETS signalbus-shared EXPORT signalbus-targets)
install(TARGETS signalbus-bus)
install(DIRECTORY signalbus TYPE INCLUDE)
