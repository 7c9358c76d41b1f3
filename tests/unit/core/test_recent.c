/* The table of what was added last. */
#include "runner.h"
#include "stage/recent.h"

enum {
    ENTRY_SIZE = 200,
    KEYS = 1000
};

static void add_many(struct recent *recent, uint64_t from, uint64_t count)
{
    for (uint64_t n = from; n < from + count; n++)
        *(uint64_t *)((struct recent_entry *)recent_add(recent, n % KEYS, ENTRY_SIZE) + 1) = n;
    recent_keep(recent);
}

/* How many entries are found, if each key's come newest first and with none left out; else 0. */
static uint64_t count_found(const struct recent *recent, uint64_t added)
{
    uint64_t found = 0;

    for (uint64_t newest = added - KEYS; newest < added; newest++) {
        uint64_t key = newest % KEYS;
        uint64_t expected = newest;

        for (const struct recent_entry *entry = recent_find(recent, key); entry;
             entry = recent_search(recent, entry->next_in_bucket, key)) {
            if (*(const uint64_t *)(entry + 1) != expected)
                return 0;
            expected -= KEYS;
            found++;
        }
    }
    return found;
}

static void doubling_keeps_all_and_makes_room(void)
{
    for (uint64_t added = KEYS; added < 12000; added += 701) {
        struct recent recent;

        CU_ASSERT_FATAL(recent_init(&recent, RECENT_LEAST_SIZE));
        add_many(&recent, 0, added);
        uint64_t found = count_found(&recent, added);
        CU_ASSERT(found >= KEYS);
        CU_ASSERT_FATAL(recent_double(&recent));
        CU_ASSERT(count_found(&recent, added) == found);
        add_many(&recent, added, 4000);
        CU_ASSERT(count_found(&recent, added + 4000) == found + 4000);
        recent_clear(&recent);
    }
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(doubling_keeps_all_and_makes_room),
    {0},
};
