/* The columns of a table and their values, for every format. */
#ifndef RENDER_COLUMNS_H
#define RENDER_COLUMNS_H

#include "ledger/breakdown.h"

enum value_type {
    VALUE_TEXT,
    VALUE_COUNT,
    VALUE_MONEY,    /* In picodollars. */
    VALUE_SHARE,    /* In millionths. */
    VALUE_DURATION, /* In microseconds. */
};

struct value {
    bool is_null;
    sb_total amount;
    sb_str text;
};

/* Null if `whole` is 0. */
struct value share_value(sb_total part, sb_total whole);

struct column {
    const char *name;    /* For programs. */
    const char *heading; /* For people; NULL if they do not get the column. */
    enum value_type type;
    struct value (*get)(const struct column *, const struct breakdown *, const struct cell *);
    size_t which;     /* What `get` is to get: a sum, a percentile or a place. */
    unsigned subject; /* Whether it is about model calls, tool calls or runs. */
    bool is_optional; /* People get it only if some row has a value other than 0. */
};

/* Of `struct column`: the text columns first. Unref the array. */
GArray *columns_for_programs(const struct breakdown *table);
GArray *columns_for_people(const struct breakdown *table);

static inline const struct column *column_at(const GArray *columns, size_t index)
{
    return &g_array_index(columns, struct column, index);
}

static inline struct value column_value(const struct column *column, const struct breakdown *table,
                                        const struct cell *row)
{
    return column->get(column, table, row);
}

/* The value in the column for programs that is called `name`, which is not a text column. */
struct value column_named(const char *name, const struct cell *row);

#endif
