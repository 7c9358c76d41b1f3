/* The field that an edit changes, named as filters name it. */
#ifndef HOST_TRANSFORM_TARGET_H
#define HOST_TRANSFORM_TARGET_H

#include "event/fields.h"

enum place {
    PLACE_EVERYWHERE, /* All text. Only a mask has it. */
    PLACE_TEXT,       /* A built-in field, as the next two are. */
    PLACE_LABELS,
    PLACE_JSON,
    PLACE_EXTRA, /* Among the unknown fields. */
};

struct target {
    enum place place;
    const struct field *field; /* NULL unless it is built in. */
    uint32_t kinds;            /* A bit for each kind that has it built in. */
    bool is_identifier;        /* See target_identifies(). */
    sb_str name;               /* Without "extra."; empty for all unknown fields. It is owned. */
    sb_str inside;             /* What follows the built-in field's name and its dot. */
    sb_str last_step;
    bool has_plain_name; /* No writer of JSON spells `last_step` with a short escape or past ASCII.
                          */
};

/* Refuses a field that no transform may change. For `types`, see path_compile(). */
bool target_read(struct target *target, const char *name, const char *const *types, GError **error);
void target_clear(struct target *target);

/* Whether it is all of the built-in field of that name. */
bool target_is(const struct target *target, const char *field);

/* Whether transforms may change this field of text. */
bool target_may_change(const struct field *field);

/* Whether events are told apart or joined by this field, so that unequal values must stay so. */
bool target_identifies(const struct field *field);

#endif
