/* Numbers read from their decimal text, so that money and times never pass
 * through a double. */
#ifndef COMMON_DECIMAL_H
#define COMMON_DECIMAL_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

enum {
    DECIMAL_PICO = 12
};

/* digits * 10^exponent. Digits past the nineteenth are dropped. */
struct decimal {
    uint64_t digits;
    int exponent;
    bool negative;
};

/* Takes 12, -0.5, +.5 and 1e-3. False for anything else. */
bool decimal_parse(sb_str text, struct decimal *number);

/* number * 10^scale, rounded to the nearest whole. False if that does not fit. */
bool decimal_scale(struct decimal number, int scale, int64_t *value);

/* False also if the text has a fraction. */
bool decimal_to_int(sb_str text, int64_t *value);

/* False also if the value is not finite. */
bool decimal_to_double(sb_str text, double *value);

/* Appends short text that reads back as the same finite double. */
void decimal_append_double(GString *out, double value);

#endif
