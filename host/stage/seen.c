/* An open-addressed table whose buckets are cache lines. Each entry carries the
 * era in which it was added, so old ones expire without being looked for. */
#include "stage/seen.h"

#include "base/huge_pages.h"

#include <glib.h>
#include <sys/mman.h>

enum {
    WAYS = 8,
    LIVE_ERAS = 64,
    ERA_MASK = 0xff,
    IN_USE = 0x100,
    SWEEP_ERAS = 128
};

struct seen {
    uint64_t (*buckets)[WAYS];
    uint16_t *spilled; /* For each bucket, the last era in which a key went past it. */
    size_t bucket_count;
    uint64_t era_size;
    uint64_t era;
    uint64_t added_in_era;
    uint64_t taken_back;
    int64_t era_start_ns[ERA_MASK + 1];
};

static size_t table_size(const struct seen *seen)
{
    return seen->bucket_count * (sizeof *seen->buckets + sizeof *seen->spilled);
}

struct seen *seen_new(uint64_t window)
{
    struct seen seen = {.era_size = MAX(1, (MIN(window, 1ULL << 40) + LIVE_ERAS - 1) / LIVE_ERAS)};

    /* Fuller than three quarters, searches get long. */
    seen.bucket_count = seen.era_size * (LIVE_ERAS + 1) / (WAYS * 3 / 4) + 1;
    seen.buckets =
        mmap(NULL, table_size(&seen), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (seen.buckets == MAP_FAILED)
        return NULL;
    seen.spilled = (uint16_t *)(seen.buckets + seen.bucket_count);
    return g_memdup2(&seen, sizeof seen);
}

void seen_free(struct seen *seen)
{
    if (seen)
        munmap(seen->buckets, table_size(seen));
    g_free(seen);
}

static bool is_live(const struct seen *seen, uint64_t entry)
{
    return entry & IN_USE && ((seen->era - entry) & ERA_MASK) <= LIVE_ERAS;
}

static size_t home_bucket(const struct seen *seen, sb_key key)
{
    return (size_t)(__extension__(unsigned __int128) key.high * seen->bucket_count >> 64);
}

static size_t next_bucket(const struct seen *seen, size_t bucket)
{
    return bucket + 1 < seen->bucket_count ? bucket + 1 : 0;
}

static uint64_t entry_for(const struct seen *seen, sb_key key)
{
    return (key.low & ~(uint64_t)ERA_MASK) | IN_USE | (seen->era & ERA_MASK);
}

void seen_prefetch(const struct seen *seen, sb_key key)
{
    size_t bucket = home_bucket(seen, key);

    __builtin_prefetch(seen->buckets[bucket], 1);
    __builtin_prefetch(seen->buckets[next_bucket(seen, bucket)], 1);
    __builtin_prefetch(&seen->spilled[bucket]);
}

static uint64_t *find(const struct seen *seen, sb_key key)
{
    uint64_t wanted = entry_for(seen, key);
    size_t bucket = home_bucket(seen, key);

    for (size_t tried = 0; tried < seen->bucket_count; tried++) {
        for (uint64_t *entry = seen->buckets[bucket]; entry < seen->buckets[bucket] + WAYS;
             entry++) {
            if ((*entry ^ wanted) <= ERA_MASK && is_live(seen, *entry))
                return entry;
        }
        if (!is_live(seen, seen->spilled[bucket]))
            break;
        bucket = next_bucket(seen, bucket);
    }
    return NULL;
}

static void insert(struct seen *seen, sb_key key)
{
    for (size_t bucket = home_bucket(seen, key);; bucket = next_bucket(seen, bucket)) {
        unsigned vacant = 0;

        for (int way = 0; way < WAYS; way++)
            vacant |= (unsigned)!is_live(seen, seen->buckets[bucket][way]) << way;
        if (vacant) {
            seen->buckets[bucket][__builtin_ctz(vacant)] = entry_for(seen, key);
            return;
        }
        seen->spilled[bucket] = IN_USE | (seen->era & ERA_MASK);
    }
}

/* Clears one slice's expired entries, before their era's number comes round again. */
static void start_era(struct seen *seen)
{
    size_t slice = ++seen->era % SWEEP_ERAS;

    seen->added_in_era = 0;
    for (size_t bucket = seen->bucket_count * slice / SWEEP_ERAS;
         bucket < seen->bucket_count * (slice + 1) / SWEEP_ERAS; bucket++) {
        for (int way = 0; way < WAYS; way++)
            seen->buckets[bucket][way] *= is_live(seen, seen->buckets[bucket][way]);
        seen->spilled[bucket] *= is_live(seen, seen->spilled[bucket]);
    }
}

static void take_place(struct seen *seen, int64_t now_ns)
{
    if (seen->added_in_era == seen->era_size)
        start_era(seen);
    /* Keys touch pages at random, so by now more faults would cost more than taking them all. */
    if (seen->era == 0 && seen->added_in_era == seen->era_size / 32)
        huge_pages_collapse(seen->buckets, table_size(seen));
    if (seen->added_in_era++ == 0)
        seen->era_start_ns[seen->era & ERA_MASK] = now_ns;
}

bool seen_has(const struct seen *seen, sb_key key)
{
    return find(seen, key) != NULL;
}

bool seen_add(struct seen *seen, sb_key key, int64_t now_ns)
{
    if (find(seen, key))
        return false;
    if (seen->taken_back > 0)
        seen->taken_back--;
    else
        take_place(seen, now_ns);
    insert(seen, key);
    return true;
}

void seen_remove(struct seen *seen, sb_key key)
{
    uint64_t *entry = find(seen, key);

    if (!entry)
        return;
    *entry = 0;
    /* Its place in the window is used again, or failing requests would push real ids out. */
    seen->taken_back = MIN(seen->taken_back + 1, seen->era_size * LIVE_ERAS / 4);
}

uint64_t seen_count(const struct seen *seen)
{
    uint64_t places = MIN(seen->era, LIVE_ERAS) * seen->era_size + seen->added_in_era;

    return places - MIN(places, seen->taken_back);
}

int64_t seen_oldest_ns(const struct seen *seen)
{
    return seen->era_start_ns[(seen->era - MIN(seen->era, LIVE_ERAS)) & ERA_MASK];
}
