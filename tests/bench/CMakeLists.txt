add_each_subdirectory(${CMAKE_CURRENT_SOURCE_DIR})
