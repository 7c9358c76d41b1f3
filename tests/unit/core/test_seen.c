/* The table of ids, and its log on disk. */
#include "base/hash.h"
#include "runner.h"
#include "stage/idlog.h"

#include <glib/gstdio.h>

enum {
    WINDOW = 6400,
    SLACK = WINDOW / 50 + 64
};

static sb_key key_of(uint64_t number)
{
    return hash_128(&number, sizeof number, 0);
}

static void the_window_holds_through_many_eras(void)
{
    struct seen *seen = seen_new(WINDOW);
    uint64_t mistakes = 0;

    for (uint64_t n = 0; n < 20 * WINDOW; n++) {
        mistakes += !seen_add(seen, key_of(n), 0);
        mistakes += seen_add(seen, key_of(n - MIN(n, WINDOW - 1)), 0);
    }
    CU_ASSERT(mistakes == 0);
    CU_ASSERT(seen_count(seen) >= WINDOW && seen_count(seen) <= WINDOW + SLACK);
    for (uint64_t n = 0; n < 19 * WINDOW - SLACK; n += 97)
        CU_ASSERT(seen_add(seen, key_of(n), 0));
    seen_free(seen);
}

static void keys_that_are_taken_back_push_nothing_out(void)
{
    struct seen *seen = seen_new(WINDOW);
    uint64_t mistakes = 0;

    seen_add(seen, key_of(0), 0);
    for (int attempt = 0; attempt < 100; attempt++) {
        for (uint64_t n = 1; n <= 1000; n++)
            mistakes += !seen_add(seen, key_of(n), 0);
        for (uint64_t n = 1000; n >= 1; n--)
            seen_remove(seen, key_of(n));
    }
    CU_ASSERT(mistakes == 0);
    CU_ASSERT_FALSE(seen_add(seen, key_of(0), 0));
    seen_free(seen);
}

static void append_keys(struct idlog *log, uint64_t first, uint64_t count)
{
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(sb_key));

    for (uint64_t n = first; n < first + count; n++)
        g_array_append_vals(keys, (sb_key[]){key_of(n)}, 1);
    CU_ASSERT(idlog_append(log, keys, first + count, NULL));
}

static void the_log_gives_back_a_whole_window(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);

    for (uint64_t added = 0; added < 8 * WINDOW; added += 5000) {
        struct seen *seen = seen_new(WINDOW);
        uint64_t covered = 1;
        uint64_t forgotten = 0;
        struct idlog *log = idlog_open(folder, "ids", WINDOW, 7, seen, &covered, NULL);

        for (uint64_t n = added - MIN(added, WINDOW); n < added; n++)
            forgotten += seen_add(seen, key_of(n), 0);
        CU_ASSERT(covered == added && forgotten == 0);
        append_keys(log, added, 5000);
        idlog_close(log);
        seen_free(seen);
    }
    for (int index = 0; index < 2; index++) {
        g_autofree char *path = g_strdup_printf("%s/ids.%d", folder, index);

        g_remove(path);
    }
    g_remove(folder);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(the_window_holds_through_many_eras),
    UNIT_TEST(keys_that_are_taken_back_push_nothing_out),
    UNIT_TEST(the_log_gives_back_a_whole_window),
    {0},
};
