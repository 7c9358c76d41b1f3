add_library(bus-test-support STATIC support.c)
target_link_libraries(bus-test-support PUBLIC signalbus-bus unit-runner)

add_unit_tests(bus-test-support)
target_link_options(test_bus_shortage PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=aligned_alloc,--wrap=pthread_create,--wrap=syscall)

add_test(NAME test_bus_exports
         COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check-exports.sh $<TARGET_FILE:signalbus-shared>
                 ${PROJECT_SOURCE_DIR}/host/bus/signalbus/bus.h)
