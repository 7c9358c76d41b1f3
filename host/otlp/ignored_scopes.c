#include "otlp/ignored_scopes.h"

#include <inttypes.h>

#define NO_NAME "(no name)"
#define OTHERS "(others)"

void ignored_scopes_add(struct ignored_scopes *scopes, sb_str name, uint64_t items)
{
    char plain[IGNORED_SCOPES_NAME_SIZE] = {0};
    size_t at = 0;

    if (name.len == 0)
        name = sb_str_of(NO_NAME);
    for (size_t i = 0; i < MIN(name.len, sizeof plain - 1); i++)
        plain[i] = g_ascii_isprint(name.ptr[i]) ? name.ptr[i] : '?';
    while (at < MIN(scopes->count, IGNORED_SCOPES_MOST) && !g_str_equal(scopes->of[at].name, plain))
        at++;
    if (at == scopes->count) {
        g_strlcpy(scopes->of[at].name, at < IGNORED_SCOPES_MOST ? plain : OTHERS, sizeof plain);
        scopes->count++;
    }
    scopes->of[at].items += items;
}

void ignored_scopes_merge(struct ignored_scopes *scopes, const struct ignored_scopes *more)
{
    for (size_t i = 0; i < more->count; i++)
        ignored_scopes_add(scopes, sb_str_of(more->of[i].name), more->of[i].items);
}

void ignored_scopes_write_text(const struct ignored_scopes *scopes, GString *out)
{
    if (scopes->count > 0)
        g_string_append(
            out,
            "\nThese look like model calls, but were ignored; `signalbus explain` says why:\n");
    for (size_t i = 0; i < scopes->count; i++)
        g_string_append_printf(out, "  %" PRIu64 " from the scope %s\n", scopes->of[i].items,
                               scopes->of[i].name);
}

void ignored_scopes_write_json(const struct ignored_scopes *scopes, struct json_writer *json,
                               const char *key)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < scopes->count; i++) {
        json_begin_object(json, NULL);
        json_put_string(json, "scope", scopes->of[i].name);
        json_put_uint(json, "items", scopes->of[i].items);
        json_end_object(json);
    }
    json_end_array(json);
}
