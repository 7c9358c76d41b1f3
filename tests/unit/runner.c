/* CUnit reports success for failed assertions, for tests that assert nothing
 * and for a test that calls exit(0). This main() fails on each of them. */
#include "runner.h"

#include <CUnit/Basic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool finished;

static void refuse_early_exit(void)
{
    if (!finished) {
        fputs("a test called exit()\n", stderr);
        _exit(1);
    }
}

static bool passes(CU_pSuite suite, const struct unit_test *test)
{
    CU_pTest added = CU_add_test(suite, test->name, test->run);
    bool ran = added && CU_run_test(suite, added) == CUE_SUCCESS;

    if (CU_get_number_of_asserts() == 0)
        printf("%s asserts nothing\n", test->name);
    CU_basic_show_failures(CU_get_failure_list());
    return ran && CU_get_number_of_asserts() > 0 && CU_get_number_of_failure_records() == 0;
}

int main(int argc, char **argv)
{
    int passed = 0;
    int failed = 0;

    atexit(refuse_early_exit);
    CU_initialize_registry();
    CU_pSuite suite = CU_add_suite(argv[0], NULL, NULL);
    for (const struct unit_test *test = unit_tests; test->name; test++) {
        bool ok = passes(suite, test);

        printf("%s %s\n", ok ? "ok  " : "\nFAIL", test->name);
        passed += ok;
        failed += !ok;
    }
    CU_cleanup_registry();
    printf("%d passed, %d failed\n", passed, failed);
    finished = true;
    return failed > 0 || passed == 0;
}
