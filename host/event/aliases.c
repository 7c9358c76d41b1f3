#include "event/aliases.h"

#include "base/log.h"
#include "base/name.h"
#include "common/timestamp.h"
#include "event/usage_read.h"

#include <stdatomic.h>

enum {
    LONGEST_KEY = 48,
    KEY_ROOM = 2 * LONGEST_KEY
};

/* The year 2001. A smaller number under `time` is how long something took. */
static const int64_t EARLIEST_NS = 1000000000000000000;

static const sb_str time_names[] = {NAME("timestamp"), NAME("@timestamp"), NAME("time")};

/* What loggers and shippers call the time. An event of a custom type may mean something else. */
static const sb_str logger_time_names[] = {NAME("asctime"),    NAME("@t"),
                                           NAME("datetime"),   NAME("date"),
                                           NAME("time_stamp"), NAME("__REALTIME_TIMESTAMP")};

// clang-format off
static const struct synonym {
    sb_str name;
    sb_str field;
} synonyms[] = {
    {NAME("created_at"), NAME("ts")},
    {NAME("model_name"), NAME("model")},
    {NAME("model_id"), NAME("model")},
    {NAME("token_usage"), NAME("usage")},
    {NAME("usage_metadata"), NAME("usage")},
    {NAME("tokens"), NAME("usage")},
    {NAME("usage"), NAME("total_usage")},
};
// clang-format on

/* Spells costUsd, CostUSD and cost-usd as cost_usd. A long key comes back empty. */
static sb_str snake_case(sb_str key, char room[KEY_ROOM])
{
    char *out = room;

    for (size_t i = 0; i < key.len && key.len <= LONGEST_KEY; i++) {
        char c = key.ptr[i];
        bool is_upper = g_ascii_isupper(c);

        if (is_upper && i > 0 && g_ascii_islower(key.ptr[i - 1]))
            *out++ = '_';
        if (c == '-')
            c = '_';
        *out++ = (char)(is_upper ? c - 'A' + 'a' : c);
    }
    return (sb_str){room, (size_t)(out - room)};
}

static bool is_time_name(sb_str key)
{
    return name_equal(key, time_names[0]) || name_equal(key, time_names[1]) ||
           name_equal(key, time_names[2]);
}

static bool is_logger_time_name(sb_str key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(logger_time_names); i++) {
        if (name_equal(key, logger_time_names[i]))
            return true;
    }
    return false;
}

static const struct field *field_of_kind(sb_str name, uint32_t kind)
{
    const struct field *field = field_find(name);

    return field && field->offset[kind] ? field : NULL;
}

const struct field *aliases_find_field(sb_str key, uint32_t kind)
{
    char room[KEY_ROOM];
    sb_str name = kind == SB_KIND_CUSTOM ? key : snake_case(key, room);

    if (is_time_name(name) || (kind != SB_KIND_CUSTOM && is_logger_time_name(name)))
        return field_find(sb_str_of("ts"));
    if (kind == SB_KIND_CUSTOM)
        return NULL;
    const struct field *field = field_of_kind(name, kind);
    for (size_t i = 0; !field && i < G_N_ELEMENTS(synonyms); i++) {
        if (name_equal(name, synonyms[i].name))
            field = field_of_kind(synonyms[i].field, kind);
    }
    return field;
}

bool aliases_read_time(struct event_reader *reader, const struct json *value, int64_t *ns)
{
    return timestamp_parse(json_text(reader->json, value), reader->zone, ns) && *ns >= EARLIEST_NS;
}

void aliases_report_time(sb_str key)
{
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;

    if (usage_mentions(key, "timestamp") && !atomic_flag_test_and_set(&is_reported))
        log_line("an event's timestamp is not understood, so it is dated by its arrival; write it "
                 "as 2027-01-31T09:30:00Z, or as seconds or milliseconds since 1970");
}

int64_t aliases_time_of(struct event_reader *reader, const struct json *object)
{
    int64_t ns;

    JSON_FOR_EACH_MEMBER (key, object) {
        sb_str name = json_text(reader->json, key);

        if ((is_time_name(name) || is_logger_time_name(name) ||
             sb_str_equal(name, sb_str_of("ts"))) &&
            aliases_read_time(reader, key + 1, &ns))
            return ns;
    }
    return 0;
}

const struct json *aliases_find_type(struct json_parser *parser, const struct json *root)
{
    static const char *const names[] = {"Type", "signalType", "event_type", "eventType", "event"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct json *type = json_member(parser, root, names[i]);

        if (type && json_is_string(type) && event_kind_of(json_text(parser, type)))
            return type;
    }
    return NULL;
}

bool aliases_is_count(sb_str key)
{
    static const char *const settings[] = {"max", "limit", "budget", "estimate", "remaining"};

    if (!usage_mentions(key, "token") && !usage_mentions(key, "eval_count") &&
        !usage_mentions(key, "cache") && !usage_mentions(key, "search"))
        return false;
    if (usage_key_find(KEYS_USAGE, key))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (usage_mentions(key, settings[i]))
            return false;
    }
    /* One that no rule knows makes the cost a guess, as it does inside a usage. */
    return key.len > strlen("tokens") && g_ascii_strncasecmp(key.ptr + key.len - strlen("tokens"),
                                                             "tokens", strlen("tokens")) == 0;
}

/* A total alone says nothing about the rates. */
static bool is_own_count(sb_str key)
{
    const struct usage_key *row = usage_key_find(KEYS_USAGE, key);

    return row && row->meaning != MEANS_TOTAL && !sb_str_equal(key, sb_str_of("tokens"));
}

/* Whether a count says only what the usage says, in any of the ways to count it. */
static bool repeats_usage(sb_str key, sb_str value, const sb_usage *usage)
{
    const struct usage_key *row = usage_key_find(KEYS_USAGE, key);
    int64_t count;

    if (!usage || !row || !decimal_to_int(value, &count))
        return false;
    switch (row->meaning) {
    case MEANS_INPUT:
    case MEANS_PROMPT:
    case MEANS_UNCACHED:
        return count == usage->input_tokens || count == usage_all_input(usage);
    case MEANS_OUTPUT:
        return count == usage->output_tokens ||
               count == usage->output_tokens - usage->reasoning_tokens;
    case MEANS_CACHE_READ:
        return count == usage->cache_read_tokens;
    case MEANS_CACHE_WRITE:
        return count == usage->cache_write_tokens;
    case MEANS_REASONING:
    case MEANS_THOUGHTS:
        return count == usage->reasoning_tokens;
    case MEANS_TOTAL: /* It is a field of the event's own, and is not priced. */
        return true;
    default:
        return false;
    }
}

void aliases_read_counts(struct json_parser *parser, const struct json *root,
                         const struct json *object, struct event *event)
{
    bool is_call = event->base.kind == SB_KIND_MODEL_CALL_COMPLETE;
    const sb_usage *usage = is_call ? event->call.usage : event->run.total_usage;

    /* A host has written this event, and these counts are in its usage already. */
    if (usage && json_member(parser, root, "cost_source"))
        return;
    g_autoptr(GArray) values = g_array_sized_new(false, false, sizeof *root, root->span);
    bool adds_count = false;

    g_array_append_vals(values, object ? object : root, object ? object->span : 1);
    JSON_FOR_EACH_MEMBER (key, root) {
        sb_str name = json_text(parser, key);
        bool is_count = aliases_is_count(name) && !sb_str_equal(name, sb_str_of("tokens")) &&
                        key + 1 != object &&
                        !repeats_usage(name, json_text(parser, key + 1), usage);

        if (is_count || sb_str_equal(name, sb_str_of("units")))
            g_array_append_vals(values, key, 1 + key[1].span);
        adds_count |= is_count && (usage || is_own_count(name));
    }
    struct json *all = &g_array_index(values, struct json, 0);
    all->span = values->len;
    /* A count that is bad leaves a doubt, and the event stays good as it always was. */
    if (adds_count)
        usage_read(parser, all, event);
}
