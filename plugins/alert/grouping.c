#include "grouping.h"

#include "common/asker.h"
#include "common/json_digest.h"
#include "common/json_writer.h"

#include <signalbus/cut.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SEPARATORS ", \t\n"

enum {
    LONGEST_IN_WORDS = 100,
    LONGEST_IN_FIELDS = 1024,
};

/* The narrowest comes first. */
static const char *const run_fields[] = {"agent_id", "parent_agent_id", "root_agent_id", "trace_id",
                                         NULL};
static const char *const other_asked_fields[] = {"agent_name", "service", "model", NULL};

static bool is_within(const char *name, const char *field)
{
    if (g_str_has_prefix(name, "extra."))
        name += strlen("extra.");
    return g_str_has_prefix(name, field) && strchr(".", name[strlen(field)]);
}

bool field_is_private(const char *name)
{
    return is_within(name, "input") || is_within(name, "error");
}

static struct part *find_part(struct grouping *grouping, const char *name)
{
    for (size_t i = 0; i < grouping->count; i++) {
        if (g_str_equal(grouping->parts[i].name, name))
            return &grouping->parts[i];
    }
    return NULL;
}

/* A run is stopped as a whole, whatever else the key has. */
static void choose_scope(struct grouping *grouping)
{
    for (const char *const *name = run_fields; *name; name++) {
        struct part *part = find_part(grouping, *name);

        if (part) {
            part->is_in_scope = true;
            grouping->is_by_run = !g_str_equal(*name, "trace_id");
            return;
        }
    }
    for (struct part *part = grouping->parts; part < grouping->parts + grouping->count; part++)
        part->is_in_scope = g_strv_contains(other_asked_fields, part->name) ||
                            g_str_has_prefix(part->name, "labels.");
}

static sb_status add_part(const sb_host *host, struct grouping *grouping, const char *text,
                          sb_str name)
{
    long column = g_utf8_strlen(text, name.ptr - text) + 1;
    g_autofree char *copy = g_strndup(name.ptr, name.len);

    if (grouping->count == MOST_PARTS)
        return host->fail(host, SB_FAIL, "by: column %ld: more than %d fields", column, MOST_PARTS);
    if (find_part(grouping, copy))
        return host->fail(host, SB_FAIL, "by: column %ld: %s is there twice", column, copy);
    const sb_field *field = host->field(host, copy);
    bool is_input = is_within(copy, "input");

    grouping->parts[grouping->count++] = (struct part){g_steal_pointer(&copy), field, is_input};
    return field ? SB_OK : SB_FAIL;
}

sb_status grouping_read(const sb_host *host, const char *text, struct grouping *grouping)
{
    const char *at = text ? text + strspn(text, SEPARATORS) : "";

    *grouping = (struct grouping){0};
    while (*at) {
        sb_str name = {at, strcspn(at, SEPARATORS)};

        if (add_part(host, grouping, text, name) != SB_OK)
            return SB_FAIL;
        at += name.len;
        at += strspn(at, SEPARATORS);
    }
    choose_scope(grouping);
    return SB_OK;
}

void grouping_clear(struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++)
        g_free(grouping->parts[i].name);
}

bool grouping_can_stop(const struct grouping *grouping)
{
    for (size_t i = 0; i < grouping->count; i++) {
        if (grouping->parts[i].is_in_scope)
            return true;
    }
    return grouping->count == 0;
}

/* An input of {} is also what a producer that keeps its inputs to itself sends. */
static bool is_missing(const struct part *part, sb_value value)
{
    if (value.kind == SB_VALUE_JSON)
        return part->is_input && sb_str_equal(value.text, sb_str_of("{}"));
    return value.kind == SB_VALUE_NULL || (value.kind == SB_VALUE_TEXT && value.text.len == 0);
}

static uint64_t hash_text(sb_str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.len ? text.ptr : "", text.len, seed);
}

static uint64_t hash_value(sb_value value, uint64_t seed)
{
    if (value.kind == SB_VALUE_JSON)
        return json_digest(value.text, seed);
    if (value.kind == SB_VALUE_TEXT || value.kind == SB_VALUE_NULL)
        return hash_text(value.text, seed);
    seed += (uint64_t)value.kind + (uint64_t)value.integer;
    return XXH3_64bits_withSeed(&value.number, sizeof value.number, seed);
}

bool grouping_key_of(const sb_host *host, const struct grouping *grouping, const sb_event *event,
                     uint64_t *id)
{
    *id = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        const struct part *part = &grouping->parts[i];
        sb_value value = host->get(host, part->field, event);

        if ((grouping->needs_all_fields || part->is_input) && is_missing(part, value))
            return false;
        *id = hash_value(value, *id);
    }
    return true;
}

static bool is_hidden(const struct part *part, sb_value value)
{
    return value.kind == SB_VALUE_JSON || field_is_private(part->name);
}

static void put_value(struct json_writer *json, sb_value value)
{
    if (value.kind == SB_VALUE_TEXT || value.kind == SB_VALUE_NULL)
        json_put_text(json, NULL, sb_str_cut(value.text, LONGEST_IN_FIELDS));
    else if (value.kind == SB_VALUE_BOOL)
        json_put_bool(json, NULL, value.integer);
    else if (value.kind == SB_VALUE_INT)
        json_put_int(json, NULL, value.integer);
    else
        json_put_double(json, NULL, value.number);
}

static void say_value(GString *out, const struct part *part, sb_value value, uint32_t tag)
{
    sb_str start = sb_str_cut(value.text, LONGEST_IN_WORDS);

    if (is_missing(part, value)) {
        sb_text_puts(out, "(none)");
    } else if (is_hidden(part, value)) {
        g_string_append_printf(out, "#%08x", tag);
    } else if (value.kind == SB_VALUE_TEXT) {
        sb_text_escape(out, start, SB_ESCAPE_LINE);
        sb_text_puts(out, start.len < value.text.len ? "…" : "");
    } else {
        put_value(&(struct json_writer){out}, value);
    }
}

char *grouping_name(const sb_host *host, const struct grouping *grouping, const sb_event *event,
                    uint32_t tag)
{
    g_autoptr(GString) name = g_string_new(NULL);

    for (size_t i = 0; i < grouping->count; i++) {
        const struct part *part = &grouping->parts[i];

        g_string_append_printf(name, "%s%s ", i ? ", " : "", part->name);
        say_value(name, part, host->get(host, part->field, event), tag);
    }
    return g_strdup(name->str);
}

char *grouping_fields(const sb_host *host, const struct grouping *grouping, const sb_event *event)
{
    g_autoptr(GString) fields = g_string_new(NULL);
    struct json_writer json = {fields};

    json_begin_object(&json, NULL);
    for (size_t i = 0; i < grouping->count; i++) {
        const struct part *part = &grouping->parts[i];
        sb_value value = host->get(host, part->field, event);

        if (is_hidden(part, value))
            continue;
        json_put_key(&json, sb_str_of(part->name));
        put_value(&json, value);
    }
    json_end_object(&json);
    return g_strdup(fields->str);
}

uint64_t grouping_scope_of(const sb_host *host, const struct grouping *grouping,
                           const sb_event *event)
{
    uint64_t scope = 0;

    for (size_t i = 0; i < grouping->count; i++) {
        if (grouping->parts[i].is_in_scope)
            scope = hash_value(host->get(host, grouping->parts[i].field, event), scope);
    }
    return scope;
}

static size_t runs_asked(const sb_host *host, uint64_t scopes[MOST_SCOPES])
{
    const char *runs[MOST_SCOPES] = {"agent_id", "parent_agent_id", "root_agent_id"};
    size_t count = 0;

    for (size_t i = 0; i < MOST_SCOPES; i++) {
        const char *run = asker_field(host, runs[i]);
        uint64_t scope = hash_text(sb_str_of(run), 0);

        if (run && (count == 0 || (scope != scopes[0] && scope != scopes[count - 1])))
            scopes[count++] = scope;
    }
    return count;
}

size_t grouping_scopes_asked(const sb_host *host, const struct grouping *grouping,
                             uint64_t scopes[MOST_SCOPES])
{
    if (grouping->is_by_run)
        return runs_asked(host, scopes);
    scopes[0] = 0;
    for (size_t i = 0; i < grouping->count; i++) {
        if (!grouping->parts[i].is_in_scope)
            continue;
        const char *value = asker_field(host, grouping->parts[i].name);

        if (!value)
            return 0;
        scopes[0] = hash_text(sb_str_of(value), scopes[0]);
    }
    return 1;
}
