/* One argument of the call: where its value comes from, and the place that libffi reads it in. */
#ifndef FFI_ARGUMENT_H
#define FFI_ARGUMENT_H

#include "signature.h"

#include <signalbus/plugin.h>

struct argument {
    const struct parameter *parameter;
    const struct type *passed_as;
    const sb_field *field;      /* NULL unless it comes from one. */
    const sb_template *as_text; /* Spells the field out if it is no text. */
    uint32_t escape;
    GString *text;
    union {
        uint8_t bits8;
        uint16_t bits16;
        uint32_t bits32;
        uint64_t bits64;
        float single;
        double real;
        const char *pointer;
    } value;
};

/* Sets up the argument for a parameter, and fills it if that is a literal. Clear it in any case. */
sb_status argument_bind(const sb_host *host, struct argument *argument, struct signature *signature,
                        size_t index);
void argument_clear(struct argument *argument);

/* SB_FAIL if the event's value does not fit the type. */
sb_status argument_fill(const sb_host *host, struct argument *argument, const sb_event *event);

#endif
