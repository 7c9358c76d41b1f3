#include "common/sum_table.h"
#include "runner.h"

#include <signalbus/format.h>

enum {
    KEYS = 5000
};

static void rows_keep_their_numbers_as_it_grows(void)
{
    struct sum_table *table = sum_table_new(sizeof(sb_total));

    for (uint32_t i = 0; i < 3 * KEYS; i++) {
        uint32_t key = i % KEYS;
        sb_total *sum = sum_table_use(table, (sb_str){(const char *)&key, sizeof key});

        *sum += key;
    }
    CU_ASSERT_EQUAL(sum_table_count(table), KEYS);
    for (uint32_t key = 0; key < KEYS; key++) {
        CU_ASSERT(
            sb_str_equal(sum_table_key(table, key), (sb_str){(const char *)&key, sizeof key}));
        CU_ASSERT(*(const sb_total *)sum_table_row(table, key) == 3 * key);
    }
    sum_table_free(table);
}

static void an_emptied_table_starts_from_zero(void)
{
    struct sum_table *table = sum_table_new(sizeof(int));

    *(int *)sum_table_use(table, (sb_str){0}) = 7;
    CU_ASSERT_PTR_EQUAL(sum_table_find(table, sb_str_of("")), sum_table_row(table, 0));
    sum_table_empty(table);
    CU_ASSERT_PTR_NULL(sum_table_use_existing(table, sb_str_of("")));
    CU_ASSERT_EQUAL(*(int *)sum_table_use(table, sb_str_of("")), 0);
    sum_table_free(table);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(rows_keep_their_numbers_as_it_grows),
    UNIT_TEST(an_emptied_table_starts_from_zero),
    {0},
};
