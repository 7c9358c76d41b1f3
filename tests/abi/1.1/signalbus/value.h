/* A value found by name: an option of the plugin, or a field of an event. */
#ifndef SIGNALBUS_VALUE_H
#define SIGNALBUS_VALUE_H

#include "base.h"

enum {
    SB_VALUE_NULL = 0,   /* Null, absent, or an unpriced cost. All members are zero. */
    SB_VALUE_BOOL = 1,   /* `integer` and `number` are 0 or 1. */
    SB_VALUE_INT = 2,    /* `integer`, and the same in `number`. */
    SB_VALUE_NUMBER = 3, /* `number`. */
    SB_VALUE_MONEY = 4,  /* `integer` in picodollars, `number` in dollars. */
    SB_VALUE_TIME = 5,   /* `integer` in nanoseconds since 1970, `number` in seconds. */
    SB_VALUE_TEXT = 6,   /* `text`. */
    SB_VALUE_JSON = 7,   /* `text` is an object or an array. */
};

/* Passed by value, so it never grows. */
typedef struct sb_value {
    int64_t kind; /* SB_VALUE_... */
    int64_t integer;
    double number;
    sb_str text;
} sb_value;

#endif
