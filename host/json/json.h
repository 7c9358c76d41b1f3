/* A parsed JSON document: a flat array of values that point into the text.
 *
 * It is RFC 8259, and also takes NaN and Infinity as Python writes them.
 * Numbers stay text, of any length; read them with base/decimal.h.
 */
#ifndef HOST_JSON_JSON_H
#define HOST_JSON_JSON_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

enum {
    JSON_MAX_DEPTH = 128
};

enum json_kind {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_NONFINITE,
    JSON_STRING,
    JSON_ESCAPED_STRING, /* A string whose source has a backslash. */
    JSON_ARRAY,
    JSON_OBJECT,
};

/* An array's items follow it. An object's members follow it as key, value, key, value. */
struct json {
    const char *text; /* Its source; for a string, without the quotes. */
    uint32_t len;
    uint32_t kind : 3;
    uint32_t span : 29; /* The number of values that it is made of, itself included. */
};

/* For one thread at a time. */
struct json_parser;

struct json_parser *json_parser_new(void);
void json_parser_free(struct json_parser *parser);

/* About how much memory it keeps from earlier documents. */
size_t json_parser_size(const struct json_parser *parser);

extern const char JSON_NO_MEMORY[]; /* The one cause that is no fault of the text. */

/* Returns the root, or NULL and a constant `*cause` that quotes nothing. Values,
 * and text from the functions below, live until the next parse, and no longer
 * than `text`. */
const struct json *json_parse(struct json_parser *parser, sb_str text, const char **cause);

/* As json_parse(), for a copy of the values that any parser has made of that text. */
const struct json *json_adopt(struct json_parser *parser, const struct json *root);

/* The slow half of json_text(). */
sb_str json_unescape(struct json_parser *parser, const struct json *string);

/* A string's content, with half a surrogate pair as U+FFFD; any other value's
 * source. Like all text from here, it does not end with a NUL. */
static inline sb_str json_text(struct json_parser *parser, const struct json *value)
{
    if (G_UNLIKELY(value->kind == JSON_ESCAPED_STRING))
        return json_unescape(parser, value);
    return (sb_str){value->text, value->len};
}

/* The value as valid JSON on one line. Numbers and strings keep their spelling;
 * NaN and Infinity become null. */
sb_str json_one_line(struct json_parser *parser, const struct json *value);

/* The last member of that name. NULL if there is none, or `object` is NULL or no object. */
const struct json *json_member(struct json_parser *parser, const struct json *object,
                               const char *name);

static inline bool json_is_string(const struct json *value)
{
    return value->kind == JSON_STRING || value->kind == JSON_ESCAPED_STRING;
}

static inline bool json_is_true(const struct json *value)
{
    return value->kind == JSON_BOOL && value->text[0] == 't';
}

#define JSON_FOR_EACH_ITEM(item, array)                                                            \
    for (const struct json *item = (array) + 1; (item) < (array) + (array)->span;                  \
         (item) += (item)->span)

/* The member's value is `key + 1`. */
#define JSON_FOR_EACH_MEMBER(key, object)                                                          \
    for (const struct json *key = (object) + 1; (key) < (object) + (object)->span;                 \
         (key) += 1 + (key)[1].span)

#endif
