#include "common/sum_state.h"
#include "runner.h"

#include <signalbus/format.h>
#include <signalbus/text.h>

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

struct recorder {
    sb_host host;
    GString *state;
};

static int32_t append_state(const sb_host *host, const void *data, size_t len)
{
    sb_text_add(((const struct recorder *)host)->state, data, len);
    return 1;
}

static void save_state(const sb_host *host, const void *data, size_t len)
{
    g_string_truncate(((const struct recorder *)host)->state, 0);
    append_state(host, data, len);
}

static void only_changed_rows_are_saved_again(void)
{
    g_autoptr(GString) saved = g_string_new(NULL);
    struct recorder recorder = {{.save_state = save_state, .append_state = append_state}, saved};
    struct sum_table *tables[] = {sum_table_new(sizeof(int)), sum_table_new(sizeof(int)), NULL};
    struct sum_state state = {2, tables};

    for (int key = 0; key < KEYS; key++)
        *(int *)sum_table_use(tables[1], (sb_str){(const char *)&key, sizeof key}) = key;
    sum_state_save(state, &recorder.host);
    size_t whole = saved->len;
    for (int i = 0; i < 100; i++)
        ++*(int *)sum_table_use(tables[1], sum_table_key(tables[1], 7));
    sum_state_save(state, &recorder.host);
    CU_ASSERT(saved->len > whole && saved->len < whole + 32);

    sum_table_empty(tables[1]);
    CU_ASSERT_FALSE(sum_state_load((struct sum_state){3, tables}, sb_text_view(saved)));
    CU_ASSERT_FALSE(sum_state_load(state, (sb_str){saved->str, saved->len - 1}));
    CU_ASSERT(sum_state_load(state, sb_text_view(saved)));
    CU_ASSERT_EQUAL(sum_table_count(tables[1]), KEYS);
    CU_ASSERT_EQUAL(*(const int *)sum_table_row(tables[1], 7), 107);

    sum_table_empty(tables[1]);
    sum_state_save(state, &recorder.host);
    CU_ASSERT_EQUAL(saved->len, sizeof state.version);
    sum_table_free(tables[0]);
    sum_table_free(tables[1]);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(only_changed_rows_are_saved_again),
    UNIT_TEST(rows_keep_their_numbers_as_it_grows),
    UNIT_TEST(an_emptied_table_starts_from_zero),
    {0},
};
