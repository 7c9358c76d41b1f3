/* The places that a price table comes from, and which of them is used.
 *
 * The bundled file and the installed one are v3 objects that begin with `source`
 * and `date`. The bundled file's `providers` start a line, so that what comes
 * before, the head, can be read without the rest. */
#ifndef HOST_PRICE_FILES_H
#define HOST_PRICE_FILES_H

#include "config/config.h"
#include "price/table.h"

#define PRICE_FILE_NAME "prices.json" /* In state_dir. */

enum {
    PRICE_FILE_LIMIT = 16 << 20
};

enum price_file {
    PRICE_FILE_BUNDLED,
    PRICE_FILE_INSTALLED,  /* By `signalbus prices update`. */
    PRICE_FILE_CONFIGURED, /* By `file` in [prices]. */
};

/* The caller frees the table and the path. */
struct price_choice {
    struct table *table;
    char *path;
    enum price_file origin;
};

/* Reads `file` of [prices] if that is set, else the newer of the installed and the bundled one. */
bool price_file_choose(const struct config *config, struct price_choice *choice, GError **error);

/* Where `signalbus prices update` puts its table. It works with a lenient config. Free it. */
char *price_file_installed(const struct config *config, GError **error);

int64_t price_bundled_date(void);

/* All of an open file, which must be within the limit. `name` is for messages. */
GString *price_file_text(int fd, const char *name, GError **error);

/* table_read(), with the bundled units for those that `text` lacks. */
struct table *price_file_parse(sb_str text, const char *name, GError **error);

/* A file that gives no date gets the day of its last change. */
struct table *price_file_read(const char *path, GError **error);

#endif
