/* What the parts of table_read() share. Each read_ function returns false after a refusal. */
#ifndef HOST_PRICE_READING_H
#define HOST_PRICE_READING_H

#include "price/table.h"
#include "json/json.h"

struct reading {
    struct table *table;
    struct json_parser *json;
    const char *file;
    sb_str text;
    const char *provider; /* The ids of what is being read, for messages. May be NULL. */
    struct model *model;
    GError **error;
    char *first_unknown;
    unsigned unknown_count;
};

/* Sets the error, with the place of `at` in the text. Returns false. */
bool reading_refuse(struct reading *reading, const char *at, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Notes something that a later format may have added. It costs one model its price. Returns true.
 */
bool reading_pass_over(struct reading *reading, const struct json *value, const char *what);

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

/* Reads the members `prices` and `price_variants` into `reading->model`. */
bool read_model_prices(struct reading *reading, const struct json *object);

#endif
