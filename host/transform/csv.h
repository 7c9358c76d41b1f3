/* Splits CSV into rows, as RFC 4180 says and spreadsheets do. */
#ifndef HOST_TRANSFORM_CSV_H
#define HOST_TRANSFORM_CSV_H

#include <glib.h>
#include <stdbool.h>

struct csv_place {
    int line;
    int column; /* In characters. Both count from 1. */
};

struct csv_reader {
    const char *at;
    char separator;
    struct csv_place place;
    struct csv_place cell_place; /* Where the latest cell began. */
    bool has_row_ended;          /* With the latest cell. */
};

/* The text of a file's bytes, which are UTF-8, or UTF-16 after a byte order mark. Free it.
 * An error starts with "LINE:COLUMN: ", as the next ones do. */
char *csv_decode(const char *bytes, size_t len, GError **error);

struct csv_reader csv_start(const char *text, char separator);

/* Puts the next cell in `cell`, without its quotes and the space around it. */
bool csv_read_cell(struct csv_reader *reader, GString *cell, GError **error);

/* Sets the error, and returns false. */
bool csv_refuse(struct csv_place place, GError **error, const char *cause);

#endif
