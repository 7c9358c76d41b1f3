#include "base/ring.h"
#include "runner.h"

enum {
    CAPACITY = 64,
    KEPT = CAPACITY - RING_GRACE,
    ADDED = 1000
};

static void count_forgotten(void *entry, void *forgotten)
{
    CU_ASSERT_EQUAL(((struct ring_entry *)entry)->key, (*(uint64_t *)forgotten)++);
}

static void check_from_serial(uint32_t newest)
{
    struct ring ring;
    uint64_t forgotten = 0;

    ring_init(&ring, CAPACITY, sizeof(struct ring_entry), count_forgotten, &forgotten);
    ring.newest = newest;
    for (uint64_t key = 0; key < ADDED; key++) {
        struct ring_entry *entry = ring_add(&ring, key);

        CU_ASSERT(entry->serial != 0 && ring_at(&ring, entry->serial) == entry);
        CU_ASSERT(key + 1 - forgotten <= KEPT && (key < KEPT || key + 2 - forgotten >= KEPT));
        for (uint64_t earlier = 0; earlier <= key; earlier++)
            CU_ASSERT_EQUAL(ring_find(&ring, earlier) != NULL, earlier >= forgotten);
    }
    ring_clear(&ring);
    CU_ASSERT_EQUAL(forgotten, ADDED);
}

static void entries_are_found_until_they_are_forgotten_in_order(void)
{
    check_from_serial(0);
}

static void serials_may_wrap(void)
{
    check_from_serial(UINT32_MAX - ADDED / 2);
    check_from_serial(UINT32_MAX - ADDED + KEPT / 2);
}

static void ignore(void *entry, void *data)
{
}

static void entries_may_share_a_key(void)
{
    struct ring ring;
    int found = 0;

    ring_init(&ring, CAPACITY, sizeof(struct ring_entry), ignore, NULL);
    for (uint64_t i = 0; i < ADDED; i++)
        ring_add(&ring, i % 2);
    for (struct ring_entry *entry = ring_find(&ring, 1); entry;
         entry = ring_find_older(&ring, entry))
        found++;
    CU_ASSERT_EQUAL(found, KEPT / 2);
    ring_clear(&ring);
}

const struct unit_test unit_tests[] = {
    UNIT_TEST(entries_are_found_until_they_are_forgotten_in_order),
    UNIT_TEST(serials_may_wrap),
    UNIT_TEST(entries_may_share_a_key),
    {0},
};
