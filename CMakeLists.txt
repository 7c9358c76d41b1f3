cmake_minimum_required(VERSION 3.25)
project(signalbus VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "A plugin host for AI-agent lifecycle events")

set(SIGNALBUS_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SIGNALBUS_FUZZ "Build the fuzz targets for libFuzzer; needs clang" OFF)
option(SIGNALBUS_TESTS "Build the tests and benchmarks" OFF)
option(SIGNALBUS_WERROR "Make warnings errors, as CI does" $ENV{SIGNALBUS_WERROR})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Callbacks share a signature whether or not they need each parameter.
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${SIGNALBUS_WERROR}>:-Werror>
                    -Wno-unused-parameter -Wno-missing-field-initializers -fstack-protector-strong)
if(SIGNALBUS_FUZZ)
  set(SIGNALBUS_SANITIZE address,undefined)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(SIGNALBUS_SANITIZE)
  add_compile_options(-fsanitize=${SIGNALBUS_SANITIZE} -fno-sanitize-recover=all -O1
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SIGNALBUS_SANITIZE})
endif()

# Decoding an event crosses several modules, and gains a tenth from inlining between them.
if(NOT SIGNALBUS_SANITIZE)
  set(optimise_across_files ON)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET glib-2.0)

# Only plugins and helper programs use these. The tests need them all.
if(SIGNALBUS_TESTS)
  set(required REQUIRED)
endif()
foreach(library libcurl libdw libffi libnats sqlite3)
  pkg_check_modules(${library} ${required} IMPORTED_TARGET ${library})
endforeach()

# Each folder below `parent` that has a CMakeLists.txt is part of the build.
function(add_each_subdirectory parent)
  file(GLOB lists CONFIGURE_DEPENDS ${parent}/*/CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Ships `source` as `name`, where the host's paths_bundled() finds it.
function(bundle_file source name)
  configure_file(${source} ${PROJECT_BINARY_DIR}/${name} COPYONLY NO_SOURCE_PERMISSIONS)
  cmake_path(GET name PARENT_PATH folder)
  install(FILES ${PROJECT_BINARY_DIR}/${name} DESTINATION ${CMAKE_INSTALL_LIBDIR}/signalbus/${folder})
endfunction()

# Says that the bundled file `name` is not built for lack of `library`, and ships a note in its place
# for the host's paths_check_built().
function(leave_out name library)
  message(NOTICE "Leaving out ${name}: ${library} was not found")
  file(REMOVE ${PROJECT_BINARY_DIR}/${name})
  file(CONFIGURE OUTPUT note CONTENT ${library})
  bundle_file(${CMAKE_CURRENT_BINARY_DIR}/note ${name}.needs)
endfunction()

# Compiles the text of `source`, such as report.css, into `target` as `const char report_css[]`.
function(embed_file target source)
  string(MAKE_C_IDENTIFIER ${source} name)
  file(READ ${source} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${hex})
  file(CONFIGURE OUTPUT ${name}.c CONTENT "const char ${name}[] = \"${bytes}\";\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endfunction()

bundle_file(conf/signalbus.ini default.ini)

add_subdirectory(plugin-api)
add_subdirectory(host)
add_subdirectory(plugins)
add_subdirectory(conf/package)
if(SIGNALBUS_TESTS)
  enable_testing()
  add_each_subdirectory(tests)
endif()
