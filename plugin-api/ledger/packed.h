/* A table of numbers, stored column by column. Each column keeps its least value once, and each
 * row's difference from it in as few bytes as the largest needs: none if all are the same. */
#ifndef LEDGER_PACKED_H
#define LEDGER_PACKED_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Reading goes up to so many bytes past a table's end. */
#define PACKED_SLACK 16

struct packed {
    const char *bytes;
    size_t width;
    uint64_t mask;
    uint64_t least;
};

/* Appends `count` rows of `columns` numbers each. */
void packed_write(GString *out, const uint64_t *rows, size_t count, size_t columns);

/* Reads the table at `*at`, moves past it, and returns the number of its rows. */
size_t packed_read(const char **at, struct packed *columns, size_t column_count);

static inline uint64_t packed_at(struct packed column, size_t row)
{
    uint64_t bytes;

    memcpy(&bytes, column.bytes + row * column.width, sizeof bytes);
    return column.least + (GUINT64_FROM_LE(bytes) & column.mask);
}

static inline bool packed_is_zero(struct packed column)
{
    return column.width == 0 && column.least == 0;
}

#endif
