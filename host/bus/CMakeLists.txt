file(GLOB sources CONFIGURE_DEPENDS *.c)

add_library(signalbus-bus STATIC ${sources})
add_library(signalbus-shared SHARED ${sources})
foreach(target signalbus-bus signalbus-shared)
  target_include_directories(${target} PUBLIC .)
  target_link_libraries(${target} PUBLIC plugin-api Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME signalbus)
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(signalbus-shared PROPERTIES
  VERSION 1.0.0 SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${exports})
# nodelete: a thread that has emitted runs our code when it exits, even after a dlclose.
target_link_options(signalbus-shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)

configure_file(signalbus.pc.in signalbus.pc @ONLY)
install(TARGETS signalbus-bus signalbus-shared)
install(DIRECTORY signalbus TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/signalbus.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
