/* An event as the journal stores it: flat, position-independent, little-endian.
 *
 * After the header comes each field that is not at its default: its tag, then
 * its value. Nothing is aligned. A bit in `traits` tells the two versions apart,
 * so one journal may hold both. Only version 2 is written.
 *
 *                        Version 1       Version 2
 *     a number           8 bytes         LEB128
 *     a length or count  4 bytes         LEB128
 *     a usage            7 numbers       see record_values.c
 *
 * In both, a duration is a double, text is its length, its bytes and a NUL, and
 * labels are a count and two texts each. An amendment's forms are records, stored as text.
 */
#ifndef HOST_EVENT_RECORD_H
#define HOST_EVENT_RECORD_H

#include "event/event.h"

struct __attribute__((packed, may_alias)) record {
    uint32_t size; /* With this header. */
    uint8_t kind;
    uint8_t flags;  /* sb_event.flags */
    uint8_t traits; /* event.traits */
    uint8_t hops;
    int64_t ts_ns;
    sb_key key;
};

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "stored formats are little-endian");

void record_append(GString *out, const struct event *event);

/* Fills in all but `seq`. The event points into the record and into `labels`,
 * an array of sb_label. False if the record is malformed, or a memo. */
bool record_read(const struct record *record, struct event *event, GArray *labels);

/* Completes an amendment that record_read() has filled in. */
bool record_read_forms(struct event *amendment, struct event_forms *forms);

/* The record at `at`, or NULL if no whole one lies before `end`. */
static inline const struct record *record_at(const char *at, const char *end)
{
    const struct record *record = (const struct record *)at;
    size_t left = (size_t)(end - at);

    if (left < sizeof *record || record->size < sizeof *record || record->size > left)
        return NULL;
    return record->kind <= EVENT_MEMO ? record : NULL;
}

#define RECORD_FOR_EACH(name, start, end)                                                          \
    for (const struct record *name = record_at(start, end); name;                                  \
         (name) = record_at((const char *)(name) + (name)->size, end))

#endif
