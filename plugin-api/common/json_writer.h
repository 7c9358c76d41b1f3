/* The one JSON writer. It appends to a GString and allocates nothing of its own.
 *
 *     struct json_writer json = {out};
 *
 *     json_begin_object(&json, NULL);
 *     json_put_string(&json, "name", name);
 *     json_put_uint(&json, "calls", calls);
 *     json_end_object(&json);
 *
 * Each `key` is a name from the program, and is not escaped. It is NULL at the
 * top, in an array, and after json_put_key(), which takes any text. The caller
 * ends what it begins, and may empty the string between any two calls.
 */
#ifndef COMMON_JSON_WRITER_H
#define COMMON_JSON_WRITER_H

#include "common/decimal.h"

#include <math.h>
#include <signalbus/text.h>
#include <stdbool.h>

struct json_writer {
    GString *out;
    bool needs_comma;
};

/* Writes the comma that is due, and returns where up to `room` more bytes go. */
static inline char *json_separate(struct json_writer *json, size_t room)
{
    char *at = sb_text_reserve(json->out, room + 1);

    if (json->needs_comma)
        *at++ = ',';
    json->needs_comma = false;
    return at;
}

/* A key from the program whose length is known. */
static inline void json_put_plain_key(struct json_writer *json, sb_str key)
{
    char *at = json_separate(json, key.len + 3);

    *at++ = '"';
    at = mempcpy(at, key.ptr, key.len);
    sb_text_end(json->out, mempcpy(at, "\":", 2));
}

/* Starts a value, and returns where its bytes go: up to `room` of them. */
static inline char *json_start_value(struct json_writer *json, const char *key, size_t room)
{
    if (key)
        json_put_plain_key(json, sb_str_of(key));
    char *at = json_separate(json, room);
    json->needs_comma = true;
    return at;
}

/* A value that is valid JSON already. */
static inline void json_put_raw(struct json_writer *json, const char *key, sb_str value)
{
    sb_text_end(json->out, mempcpy(json_start_value(json, key, value.len), value.ptr, value.len));
}

/* The members of `object`, valid JSON with no space around or just inside its braces. */
static inline void json_put_members(struct json_writer *json, sb_str object)
{
    if (object.len > 2)
        json_put_raw(json, NULL, (sb_str){object.ptr + 1, object.len - 2});
}

static inline void json_begin_object(struct json_writer *json, const char *key)
{
    json_put_raw(json, key, sb_str_of("{"));
    json->needs_comma = false;
}

static inline void json_end_object(struct json_writer *json)
{
    sb_text_puts(json->out, "}");
    json->needs_comma = true;
}

static inline void json_begin_array(struct json_writer *json, const char *key)
{
    json_put_raw(json, key, sb_str_of("["));
    json->needs_comma = false;
}

static inline void json_end_array(struct json_writer *json)
{
    sb_text_puts(json->out, "]");
    json->needs_comma = true;
}

/* Puts the next member or element, which must follow, on a new line. */
static inline void json_break_line(struct json_writer *json)
{
    sb_text_end(json->out, mempcpy(json_separate(json, 1), "\n", 1));
}

/* Ends a whole document with a newline. Another may follow. */
static inline void json_end_line(struct json_writer *json)
{
    sb_text_puts(json->out, "\n");
    json->needs_comma = false;
}

static inline void json_put_null(struct json_writer *json, const char *key)
{
    json_put_raw(json, key, sb_str_of("null"));
}

static inline void json_put_bool(struct json_writer *json, const char *key, bool value)
{
    json_put_raw(json, key, sb_str_of(value ? "true" : "false"));
}

/* UTF-8 text, or null if `text.ptr` is. */
static inline void json_put_text(struct json_writer *json, const char *key, sb_str text)
{
    if (!text.ptr) {
        json_put_null(json, key);
        return;
    }
    char *at = json_start_value(json, key, SB_ESCAPE_MAX(text.len) + 2);
    *at++ = '"';
    at = sb_escape(at, text, SB_ESCAPE_JSON);
    *at++ = '"';
    sb_text_end(json->out, at);
}

static inline void json_put_string(struct json_writer *json, const char *key, const char *string)
{
    json_put_text(json, key, sb_str_of(string));
}

/* A key that may hold any text. */
static inline void json_put_key(struct json_writer *json, sb_str key)
{
    json_put_text(json, NULL, key.ptr ? key : sb_str_of(""));
    sb_text_puts(json->out, ":");
    json->needs_comma = false;
}

static inline void json_put_uint(struct json_writer *json, const char *key, sb_total value)
{
    sb_text_end(json->out, sb_format_total(json_start_value(json, key, SB_FORMAT_MAX), value));
}

static inline void json_put_int(struct json_writer *json, const char *key, int64_t value)
{
    char *at = json_start_value(json, key, SB_FORMAT_MAX);

    if (value < 0)
        *at++ = '-';
    sb_text_end(json->out, sb_format_uint(at, value < 0 ? -(uint64_t)value : (uint64_t)value));
}

/* Null unless it is finite. */
static inline void json_put_double(struct json_writer *json, const char *key, double value)
{
    if (!isfinite(value)) {
        json_put_null(json, key);
        return;
    }
    sb_text_end(json->out, json_start_value(json, key, 0));
    decimal_append_double(json->out, value);
}

/* Picodollars as dollars, never rounded. */
static inline void json_put_usd(struct json_writer *json, const char *key, sb_total picousd)
{
    sb_text_end(json->out, sb_format_usd(json_start_value(json, key, SB_FORMAT_MAX), picousd, 1));
}

/* 32 hexadecimal digits, after `prefix` and a dash unless that is NULL. */
static inline void json_put_event_key(struct json_writer *json, const char *key, const char *prefix,
                                      sb_key value)
{
    json_put_raw(json, key, sb_str_of("\""));
    if (prefix) {
        sb_text_escape(json->out, sb_str_of(prefix), SB_ESCAPE_JSON);
        sb_text_puts(json->out, "-");
    }
    sb_text_end(json->out, sb_format_key(sb_text_reserve(json->out, SB_FORMAT_MAX), value));
    sb_text_puts(json->out, "\"");
}

/* Nanoseconds since 1970, as RFC 3339 in UTC. */
static inline void json_put_time(struct json_writer *json, const char *key, int64_t ts_ns)
{
    char *at = json_start_value(json, key, SB_FORMAT_MAX + 2);

    *at++ = '"';
    at = sb_format_time(at, ts_ns);
    *at++ = '"';
    sb_text_end(json->out, at);
}

#endif
