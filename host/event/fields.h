/* The one table of event fields. It drives reading, writing and look-up by name. */
#ifndef HOST_EVENT_FIELDS_H
#define HOST_EVENT_FIELDS_H

#include "event/event.h"

enum field_type {
    FIELD_TEXT,        /* sb_str */
    FIELD_JSON,        /* sb_str that holds JSON */
    FIELD_COUNT,       /* int64_t, 0 or more */
    FIELD_BOOL,        /* int64_t */
    FIELD_MILLIS,      /* double */
    FIELD_COST,        /* int64_t picodollars; null if the event is unpriced */
    FIELD_MONEY,       /* int64_t picodollars; null if 0 */
    FIELD_COST_SOURCE, /* int64_t SB_COST_... */
    FIELD_USAGE,       /* const sb_usage * */
    FIELD_LABELS,      /* sb_event.labels and label_count */
    FIELD_TIME,        /* int64_t nanoseconds */
    FIELD_SEQ,         /* uint64_t; the host's own, so ignored in input */
};

/* Bits of field.flags. */
enum {
    FIELD_OPTIONAL = 1,   /* Left out of the wire form when null. */
    FIELD_PRIVATE = 2,    /* May hold prompts or secrets. */
    FIELD_IDENTIFIER = 4, /* Text that may arrive as a number. */
    /* Producers have fields of their own by its name. So a value that is no text stays an unknown
     * field, and `extra.NAME` finds either. */
    FIELD_COMMON_NAME = 8,
};

struct field {
    sb_str name;
    uint8_t tag; /* Names the field in stored records, so it never changes. 0: not stored. */
    uint8_t type;
    uint8_t flags;
    uint16_t offset[EVENT_KINDS]; /* In each kind's struct; 0 if that kind lacks it. */
};

/* In the order of the wire form. Ends with a null name. */
extern const struct field event_fields[];

/* NULL if no built-in type has such a field. */
const struct field *field_find(sb_str name);

/* The fields of one kind, in the table's order. Ends with NULL. */
const struct field *const *fields_of(uint32_t kind);

/* An event of that kind with every field at its default. */
const sb_event *fields_defaults(uint32_t kind);

static inline const void *field_in(const struct field *field, const sb_event *event)
{
    return (const char *)event + field->offset[event->kind];
}

static inline void *field_slot(const struct field *field, struct event *event)
{
    return (char *)event + field->offset[event->base.kind];
}

/* A bit for each kind that has the field. */
static inline uint32_t field_kinds(const struct field *field)
{
    uint32_t kinds = 0;

    for (uint32_t kind = 0; kind < EVENT_KINDS; kind++)
        kinds |= field->offset[kind] ? 1U << kind : 0;
    return kinds;
}

/* Whether the field, which the event must have, is null in the wire form. */
bool field_is_null(const struct field *field, const sb_event *event);

/* The counts of sb_usage and of sb_usage_part: int64_t members, one after another. */
struct usage_field {
    const char *name;
};

enum {
    USAGE_FIELD_COUNT = 7,
    USAGE_PART_FIELD_COUNT = 5
};

extern const struct usage_field usage_fields[USAGE_FIELD_COUNT];
extern const struct usage_field usage_part_fields[USAGE_PART_FIELD_COUNT];

static inline int64_t *usage_slot(sb_usage *usage, size_t index)
{
    return (int64_t *)((char *)usage + offsetof(sb_usage, input_tokens)) + index;
}

static inline int64_t usage_count(const sb_usage *usage, size_t index)
{
    return *usage_slot((sb_usage *)usage, index);
}

static inline int64_t *usage_part_slot(sb_usage_part *part, size_t index)
{
    return (int64_t *)((char *)part + offsetof(sb_usage_part, input_tokens)) + index;
}

static inline int64_t usage_part_count(const sb_usage_part *part, size_t index)
{
    return *usage_part_slot((sb_usage_part *)part, index);
}

#endif
