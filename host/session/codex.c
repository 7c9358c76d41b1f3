/* Codex names the session and the model in records of their own. New releases then write a
 * `token_usage_record` for each call. All write `token_count`, which has the running totals and
 * the latest call, and is often repeated. A fork, and so a sub-agent, may start with a copy of
 * its parent's records, dated anew. */
#include "base/hash.h"
#include "event/usage_read.h"
#include "session/entry.h"

#include <inttypes.h>

enum turn_owner {
    OWNER_UNKNOWN,
    OWNER_SELF,
    OWNER_PARENT
};

enum {
    UUID_LENGTH = 36,
    UUID_VERSION_AT = 14,
    UUID_TIME_LENGTH = 13
};

static const char *const count_names[SESSION_COUNTS] = {
    "input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens",
    "reasoning_output_tokens"};

/* A provider's name is the user's own choice. Only these say where the model runs. */
static void keep_provider(struct session *session, sb_str name)
{
    static const char *const hosts[] = {"azure", "openrouter", "ollama", "lmstudio", NULL};

    NAME_KEEP(session->provider, name);
    if (!g_strv_contains(hosts, session->provider))
        session->provider[0] = '\0';
}

static void read_subagent(const struct entry *entry, const struct json *meta)
{
    struct session *session = entry->session;
    const struct json *source = entry_object(meta, "source");
    const struct json *spawn = entry_object(entry_object(source, "subagent"), "thread_spawn");
    sb_str root = entry_name(entry, meta, "session_id");

    NAME_KEEP(session->parent_id, name_or(entry_name(entry, meta, "parent_thread_id"),
                                          entry_name(entry, spawn, "parent_thread_id")));
    NAME_KEEP(session->agent_name, name_or(entry_name(entry, spawn, "agent_role"),
                                           entry_name(entry, source, "subagent")));
    if (*session->parent_id && !name_is(root, session->id))
        NAME_KEEP(session->root_id, root);
}

static void read_meta(const struct entry *entry, const struct json *meta)
{
    struct session *session = entry->session;
    sb_str id = entry_name(entry, meta, "id");
    sb_str forked_from = entry_name(entry, meta, "forked_from_id");
    bool is_of_ancestor = name_is(id, session->origin_id) || name_is(id, session->parent_id);

    if (id.ptr && name_is(id, session->id)) {
        session->restarts = 0;
        memset(session->totals, 0, sizeof session->totals);
        return;
    }
    if (id.ptr && is_of_ancestor && session->turn_owner != OWNER_SELF) {
        NAME_KEEP(session->origin_id, name_or(forked_from, id));
        return;
    }
    *session = (struct session){.format = SESSION_CODEX};
    NAME_KEEP(session->id, id);
    NAME_KEEP(session->origin_id, name_or(forked_from, id));
    NAME_KEEP(session->service, entry_name(entry, meta, "originator"));
    keep_provider(session, entry_name(entry, meta, "model_provider"));
    read_subagent(entry, meta);
}

static bool is_fork(const struct session *session)
{
    return !g_str_equal(session->id, session->origin_id);
}

static bool starts_with_time(sb_str uuid)
{
    return uuid.len == UUID_LENGTH && uuid.ptr[UUID_VERSION_AT] == '7';
}

/* A turn that is older than the session was copied into it. */
static void start_turn(const struct entry *entry, const struct json *payload)
{
    struct session *session = entry->session;
    sb_str turn = entry_name(entry, payload, "turn_id");

    if (!is_fork(session) || !starts_with_time(turn) || !starts_with_time(name_kept(session->id)))
        return;
    bool is_older = memcmp(turn.ptr, session->id, UUID_TIME_LENGTH) < 0;
    session->turn_owner = is_older ? OWNER_PARENT : OWNER_SELF;
}

static void read_settings(const struct entry *entry, const struct json *settings, bool are_all)
{
    sb_str model = entry_name(entry, settings, "model");
    sb_str tier = entry_name(entry, settings, "service_tier");

    if (model.ptr)
        NAME_KEEP(entry->session->model, model);
    if (tier.ptr || are_all)
        NAME_KEEP(entry->session->tier, name_is(tier, "fast") ? sb_str_of("priority") : tier);
}

static void start_call(const struct entry *entry, struct entry_call *call,
                       const struct json *payload)
{
    sb_str model = name_or(entry_name(entry, payload, "model"), name_kept(entry->session->model));

    entry_start_call(entry, call, model, CACHE_RULE_INSIDE);
}

static void read_usage_record(struct entry *entry, const struct json *payload)
{
    const struct json *usage = entry_object(payload, "usage");
    sb_str thread = entry_name(entry, payload, "thread_id");
    struct entry_call call;
    sb_model_call_complete *fields = &call.event.call;

    if (!usage)
        return;
    entry->session->has_usage_records = true;
    if (thread.ptr && entry->agent_id.ptr && !sb_str_equal(thread, entry->agent_id))
        return;
    entry->agent_id = name_or(thread, entry->agent_id);
    start_call(entry, &call, payload);
    fields->response_id = entry_name(entry, payload, "response_id");
    fields->service_tier =
        name_or(entry_name(entry, payload, "service_tier"), fields->service_tier);
    usage_take_object(&call.usage, &call.usage.own, entry->reader->json, usage);
    entry_send_call(entry, &call, fields->response_id);
}

static void read_counts(const struct entry *entry, const struct json *usage,
                        int64_t counts[SESSION_COUNTS])
{
    for (size_t i = 0; i < SESSION_COUNTS; i++) {
        const struct json *value = entry_member(usage, count_names[i]);

        if (!value || !decimal_to_int(json_text(entry->reader->json, value), &counts[i]))
            counts[i] = 0;
        counts[i] = CLAMP(counts[i], 0, USAGE_MAX_COUNT);
    }
}

static void take_growth(struct entry_call *call, const int64_t *before, const int64_t *totals)
{
    for (size_t i = 0; i < SESSION_COUNTS; i++) {
        struct usage_path path = {NULL, sb_str_of(count_names[i])};
        int64_t grown = totals[i] - CLAMP(before[i], 0, totals[i]);

        usage_take_number(&call->usage, &call->usage.own, usage_key_find(KEYS_USAGE, path.name),
                          &path, (struct decimal){.digits = (uint64_t)grown});
    }
}

/* The totals are the call's id, so a copy that is not known for one still counts once. */
static void send_counted_call(struct entry *entry, const struct json *info, const int64_t *before)
{
    const struct session *session = entry->session;
    const struct json *last = entry_object(info, "last_token_usage");
    const char *owner = session->turn_owner == OWNER_SELF ? session->id : session->origin_id;
    struct entry_call call;
    char id[2 * SESSION_ID_SIZE];

    snprintf(id, sizeof id, "%s:%016" PRIx64, owner,
             hash_64(session->totals, sizeof session->totals, (uint64_t)session->restarts));
    /* The count is written only once the call's tools have ended. */
    if (session->output_ns > 0)
        entry->ts_ns = session->output_ns;
    start_call(entry, &call, info);
    if (last)
        usage_take_object(&call.usage, &call.usage.own, entry->reader->json, last);
    else
        take_growth(&call, before, session->totals);
    entry_send_call(entry, &call, sb_str_of(id));
}

static void read_token_count(struct entry *entry, const struct json *info)
{
    struct session *session = entry->session;
    const struct json *totals = entry_object(info, "total_token_usage");
    int64_t before[SESSION_COUNTS];

    if (!totals || session->has_usage_records)
        return;
    memcpy(before, session->totals, sizeof before);
    read_counts(entry, totals, session->totals);
    if (memcmp(before, session->totals, sizeof before) == 0)
        return;
    if (session->totals[0] < before[0]) {
        session->restarts = (int64_t)((uint64_t)session->restarts + 1);
        memset(before, 0, sizeof before);
    }
    if (session->turn_owner != OWNER_PARENT)
        send_counted_call(entry, info, before);
    session->output_ns = 0;
}

static void read_event(struct entry *entry, const struct json *payload)
{
    sb_str type = entry_name(entry, payload, "type");

    if (name_is(type, "token_count"))
        read_token_count(entry, entry_object(payload, "info"));
    else if (name_is(type, "task_started") || name_is(type, "turn_started"))
        start_turn(entry, payload);
    else if (name_is(type, "thread_settings_applied"))
        read_settings(entry, entry_object(payload, "thread_settings"), true);
}

static void read_item(const struct entry *entry, const struct json *item)
{
    sb_str type = entry_name(entry, item, "type");
    sb_str call_id = entry_name(entry, item, "call_id");
    bool is_result = name_is(type, "function_call_output") ||
                     name_is(type, "custom_tool_call_output") ||
                     name_is(type, "tool_search_output");

    if (entry->session->turn_owner == OWNER_PARENT)
        return;
    if (is_result) {
        entry_close_tool(entry, call_id, false);
    } else if (call_id.ptr || name_is(entry_name(entry, item, "role"), "assistant")) {
        entry->session->output_ns = entry->ts_ns;
        entry_open_tool(entry, call_id, name_or(entry_name(entry, item, "name"), type));
    }
}

void codex_read(struct entry *entry, const struct json *record)
{
    const struct session *session = entry->session;
    const struct json *payload = entry_object(record, "payload");
    sb_str type = entry_name(entry, record, "type");

    entry->ts_ns = entry_time(entry, record);
    entry->service = name_or(name_kept(session->service), sb_str_of("codex"));
    entry->library = sb_str_of("codex/session");
    entry->agent_id = name_kept(session->id);
    entry->agent_name = name_or(name_kept(session->agent_name), sb_str_of("codex"));
    entry->parent_id = name_kept(session->parent_id);
    entry->root_id = name_kept(session->root_id);
    if (name_is(type, "response_item")) {
        read_item(entry, payload);
    } else if (name_is(type, "event_msg")) {
        read_event(entry, payload);
    } else if (name_is(type, "token_usage_record")) {
        read_usage_record(entry, payload);
    } else if (name_is(type, "turn_context")) {
        start_turn(entry, payload);
        read_settings(entry, payload, false);
    } else if (name_is(type, "session_meta")) {
        read_meta(entry, payload);
    }
}
