#include "stage/recent.h"

#include "base/hash.h"
#include "base/huge_pages.h"

#include <signalbus/text.h>
#include <sys/mman.h>

enum {
    BYTES_PER_BUCKET = 48,
    KEPT_UNDO = 1 << 20
};

/* In the undo log, it follows the bytes that were at that place. */
struct saved {
    void *place;
    size_t size;
};

static size_t mapped_size(const struct recent *recent)
{
    return (size_t)recent->capacity * RECENT_UNIT + recent->bucket_count * sizeof(uint32_t);
}

static bool map(struct recent *recent)
{
    void *memory =
        mmap(NULL, mapped_size(recent), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return false;
    recent->units = memory;
    recent->buckets = (uint32_t *)(recent->units + recent->capacity);
    return true;
}

bool recent_init(struct recent *recent, size_t size)
{
    size_t bucket_count = size / BYTES_PER_BUCKET;

    *recent = (struct recent){
        .scatter = hash_random() | 1,
        .capacity = (uint32_t)((size - bucket_count * sizeof(uint32_t)) / RECENT_UNIT),
        .bucket_count = (uint32_t)bucket_count,
    };
    if (!map(recent))
        return false;
    recent->undo = g_string_new(NULL);
    return true;
}

/* Shares one former bucket's entries between its two halves, still with the newest first. */
static void split_bucket(struct recent *recent, uint32_t bucket, uint32_t ref)
{
    uint32_t *ends[] = {&recent->buckets[2 * bucket], &recent->buckets[2 * bucket + 1]};

    for (struct recent_entry *entry; (entry = recent_at(recent, ref)) && entry->ref == ref;) {
        size_t half = (size_t)(recent_bucket(recent, entry->key) - recent->buckets) % 2;

        *ends[half] = ref;
        ends[half] = &entry->next_in_bucket;
        ref = entry->next_in_bucket;
    }
    *ends[0] = *ends[1] = 0;
}

bool recent_double(struct recent *recent)
{
    struct recent old = *recent;
    struct recent doubled = old;
    uint32_t newer = MIN(old.live, old.end.index);
    uint32_t older = old.live - newer; /* From before the table last wrapped round. */

    doubled.capacity *= 2;
    doubled.bucket_count *= 2;
    doubled.end.index = doubled.kept.index = old.live;
    if (!map(&doubled))
        return false;
    *recent = doubled;
    memcpy(recent->units, old.units + old.capacity - older, (size_t)older * RECENT_UNIT);
    memcpy(recent->units + older, old.units + old.end.index - newer, (size_t)newer * RECENT_UNIT);
    for (uint32_t bucket = 0; bucket < old.bucket_count; bucket++)
        split_bucket(recent, bucket, old.buckets[bucket]);
    munmap(old.units, mapped_size(&old));
    return true;
}

void recent_clear(struct recent *recent)
{
    if (!recent->units)
        return;
    munmap(recent->units, mapped_size(recent));
    g_string_free(recent->undo, true);
}

static void advance(struct recent *recent, uint32_t units)
{
    uint32_t most_live = recent->capacity - RECENT_GRACE / RECENT_UNIT;

    recent->end.ref += units;
    recent->end.index += units;
    recent->live += units;
    if (recent->live > most_live) {
        if (!recent->has_forgotten)
            huge_pages_collapse(recent->units, mapped_size(recent));
        recent->live = most_live;
        recent->has_forgotten = true;
    }
}

void *recent_add_room(struct recent *recent, size_t size, uint32_t *ref)
{
    uint32_t units = (uint32_t)((size + RECENT_UNIT - 1) / RECENT_UNIT);

    /* One unit is to spare, since a ref of 0 is skipped. */
    if (recent->end.index + units >= recent->capacity) {
        advance(recent, recent->capacity - recent->end.index);
        recent->end.index = 0;
    }
    if (recent->end.ref == 0)
        advance(recent, 1);
    void *room = recent->units + recent->end.index;
    *ref = recent->end.ref;
    advance(recent, units);
    return room;
}

void recent_save(struct recent *recent, void *bytes, size_t size)
{
    struct saved saved = {bytes, size};
    char *at = sb_text_reserve(recent->undo, size + sizeof saved);

    sb_text_end(recent->undo, mempcpy(mempcpy(at, bytes, size), &saved, sizeof saved));
}

void *recent_add(struct recent *recent, uint64_t key, size_t size)
{
    uint32_t *bucket = recent_bucket(recent, key);
    uint32_t ref;
    struct recent_entry *entry = recent_add_room(recent, size, &ref);

    *entry = (struct recent_entry){key, ref, *bucket};
    recent_save(recent, bucket, sizeof *bucket);
    *bucket = ref;
    return entry;
}

void *recent_renew(struct recent *recent, const struct recent_entry *entry, size_t size)
{
    struct recent_entry *fresh = recent_add(recent, entry->key, size);

    memcpy(fresh + 1, entry + 1, size - sizeof *entry);
    return fresh;
}

void recent_keep(struct recent *recent)
{
    recent->kept = recent->end;
    if (recent->undo->allocated_len > KEPT_UNDO) {
        g_string_free(recent->undo, true);
        recent->undo = g_string_new(NULL);
    }
    sb_text_end(recent->undo, recent->undo->str);
}

/* What the additions pushed out stays forgotten. */
void recent_undo(struct recent *recent)
{
    for (const char *at = recent->undo->str + recent->undo->len; at > recent->undo->str;) {
        struct saved saved;

        memcpy(&saved, at - sizeof saved, sizeof saved);
        at -= sizeof saved + saved.size;
        memcpy(saved.place, at, saved.size);
    }
    recent->live -= MIN(recent->live, recent_age(recent, recent->kept.ref));
    recent->end = recent->kept;
    recent_keep(recent);
}
