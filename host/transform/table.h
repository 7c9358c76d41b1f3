/* The table of a lookup: a CSV file of keys and values. Any thread may read one. */
#ifndef HOST_TRANSFORM_TABLE_H
#define HOST_TRANSFORM_TABLE_H

#include <glib.h>
#include <signalbus/base.h>

struct lookup_table;

/* The fields that the columns stand for. A first row that names both is a header, and picks them.
 */
struct table_titles {
    const char *key;
    const char *value;
};

/* An error starts with "PATH:LINE:COLUMN: " if it is about the content. */
struct lookup_table *lookup_table_load(const char *path, struct table_titles titles,
                                       GError **error);

/* The same from a file's bytes, and without the path. */
struct lookup_table *lookup_table_parse(sb_str bytes, struct table_titles titles, GError **error);
void lookup_table_free(struct lookup_table *table);

/* Null if the table lacks the key. */
sb_str lookup_table_find(const struct lookup_table *table, sb_str key);

#endif
