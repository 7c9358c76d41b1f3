#include "common/loopback.h"
#include "runner.h"

static void tells_this_machine_from_others(void)
{
    static const char *const own[] = {"localhost", "LocalHost", "127.0.0.1", "127.9.9.9",
                                      "::1",       "[::1]",     NULL};
    static const char *const others[] = {"",
                                         "[",
                                         "[]",
                                         "0.0.0.0",
                                         "::",
                                         "192.0.2.1",
                                         "127.0.0.1.example.com",
                                         "localhost.example.com",
                                         NULL};

    for (const char *const *host = own; *host; host++)
        CU_ASSERT(loopback_is_host(*host));
    for (const char *const *host = others; *host; host++)
        CU_ASSERT_FALSE(loopback_is_host(*host));
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(tells_this_machine_from_others),
    {0},
};
