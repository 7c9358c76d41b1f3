/* The `call` option: void syslog(int 6, str "%s", ..., str tool_name) */
#ifndef FFI_SIGNATURE_H
#define FFI_SIGNATURE_H

#include "types.h"

#include <glib.h>

enum {
    MOST_PARAMETERS = 32
};

enum source {
    SOURCE_NULL,
    SOURCE_NUMBER,
    SOURCE_TEXT,
    SOURCE_FIELD,
    SOURCE_LENGTH, /* len(FIELD) */
    SOURCE_JSON,   /* json() */
};

struct parameter {
    const char *place; /* In the signature's text. */
    const struct type *type;
    enum source source;
    number number;
    char *text; /* The literal, or the field's name. */
};

struct signature {
    const char *text;
    const struct type *result;
    char *name;
    const char *name_place;
    struct parameter parameters[MOST_PARAMETERS];
    size_t count;
    size_t fixed; /* The parameters before "...", or 0 if there is no "...". */
    char *error;
};

/* `text` must outlive the signature. Clear that in any case. False sets `error`. */
bool signature_parse(struct signature *signature, const char *text);
void signature_clear(struct signature *signature);

/* Sets `error` to a message that points at `place`, and returns false. */
bool signature_refuse(struct signature *signature, const char *place, const char *format, ...)
    SB_PRINTF(3, 4);

#endif
