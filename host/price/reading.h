/* What the parts of table_read() share. Each read_ function returns false after a refusal. */
#ifndef HOST_PRICE_READING_H
#define HOST_PRICE_READING_H

#include "price/table.h"
#include "json/json.h"

/* The units' pairs of key and value, each at the place of its bit. */
struct dimensions {
    sb_label of[MOST_DIMENSIONS];
    uint32_t count;
};

struct reading {
    struct table *table;
    struct json_parser *json;
    const char *file;
    sb_str text;
    const char *provider; /* The ids of what is being read, for messages. May be NULL. */
    struct model *model;
    char *spare; /* What reading_alloc() has left of its last block. */
    size_t spare_size;
    struct dimensions *dimensions;
    GError **error;
    char *first_unknown;
    unsigned unknown_count;
};

/* Sets the error, with the place of `at` in the text. Returns false. */
bool reading_refuse(struct reading *reading, const char *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Notes something that a later format may have added. It costs one model its price. Returns true.
 */
bool reading_mark_unreadable(struct reading *reading, const struct json *value, const char *what);

/* The same, for something that no model's price depends on. */
bool reading_ignore(struct reading *reading, const struct json *value, const char *what);

/* Whether the member `name` of `object`, which is `value`, is there and of that kind. */
bool reading_expect(struct reading *reading, const struct json *object, const struct json *value,
                    const char *name, enum json_kind kind);

/* Zeroed memory that lives as long as the table. */
void *reading_alloc(struct reading *reading, size_t count, size_t size);

/* A string's content, kept as long as the table, with a NUL after it. */
sb_str reading_keep(struct reading *reading, const struct json *string, bool in_lower_case);

/* NULL also if the member is null. */
const struct json *reading_member(struct reading *reading, const struct json *object,
                                  const char *name);

uint32_t reading_count(const struct json *array);

/* Refuses a text that is not JSON, at the first closing bracket after the fault. */
bool reading_refuse_syntax(struct reading *reading, const char *cause);

/* Reads a date such as 2027-01-31. */
bool read_date(struct reading *reading, const struct json *value, int64_t *ns);

bool read_rule(struct reading *reading, const struct json *object, struct rule *rule);

/* Adds those of the member `units`, if there is one, that the table lacks. */
bool read_units(struct reading *reading, const struct json *root);

/* Reads the member `extractors`, if there is one. */
bool read_extractors(struct reading *reading, const struct json *object, struct provider *provider);

/* Reads the members `prices` and `price_variants` into `reading->model`. */
bool read_model_prices(struct reading *reading, const struct json *object);

#endif
