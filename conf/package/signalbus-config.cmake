# Gives signalbus::plugin-api, for plugins, and signalbus::signalbus, the library.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/signalbus-targets.cmake)
