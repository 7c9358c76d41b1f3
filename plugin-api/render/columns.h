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
    VALUE_CHANGE,   /* Money with a sign. */
};

struct value {
    bool is_null;
    sb_total amount;
    sb_str text;

    /* Of money. */
    bool is_negative;
    bool is_guessed; /* Some of it is. */
    bool is_partial; /* It leaves out unpriced calls. */
};

/* Patterns of period_format(). */
#define TIME_FOR_PEOPLE "%F %T"
#define TIME_FOR_PROGRAMS "%FT%T.%f%:z"

static inline struct value text_value(sb_str text)
{
    return (struct value){text.len == 0, .text = text};
}

/* Null if `whole` is 0. */
struct value share_value(sb_total part, sb_total whole);

enum audience {
    FOR_ALL,
    FOR_PEOPLE,
    FOR_PROGRAMS_LAST, /* So that the columns before it keep their places in CSV. */
};

struct column {
    const char *name;    /* For programs. */
    const char *heading; /* For people; NULL if they do not get the column. */
    enum value_type type;
    struct value (*get)(const struct column *, const struct breakdown *, const struct cell *);
    size_t which;     /* What `get` is to get: a sum, a percentile or a place. */
    unsigned subject; /* Whether it is about model calls, tool calls or runs. */
    bool is_optional; /* People get it only if some row has a value other than 0. */
    enum audience audience;
};

static inline bool column_is_for(const struct column *column, bool for_people)
{
    return for_people ? column->heading != NULL : column->audience != FOR_PEOPLE;
}

/* Those that name a row. Unref the array. */
GArray *columns_of_keys(const struct grouping *grouping);

/* Removes those that people do not get. */
void columns_keep_for_people(GArray *columns, const struct breakdown *table);

/* Of `struct column`: the keys first. Unref the array. */
GArray *columns_for_programs(const struct breakdown *table);
GArray *columns_of_total(void); /* For programs. Their values need no table. */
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

/* The cost of its calls together with its own totals. */
struct value spend_value(const struct cell *row);

/* The value in the column for programs that is called `name`, which is not a text column. */
struct value column_named(const char *name, const struct cell *row);

#endif
