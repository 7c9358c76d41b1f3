/* A test program lists its tests in `unit_tests`; runner.c supplies main(). */
#ifndef TESTS_RUNNER_H
#define TESTS_RUNNER_H

#include <CUnit/CUnit.h>

struct unit_test {
    const char *name;
    void (*run)(void);
};

/* Ends with {0}. */
extern const struct unit_test unit_tests[];

// clang-format off
#define UNIT_TEST(function) {.name = #function, .run = (function)}
// clang-format on

#endif
