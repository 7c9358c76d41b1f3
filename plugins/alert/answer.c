#include "answer.h"

#include "common/asker.h"
#include "notice.h"

enum {
    MOST_LISTED = 1000,
    MOST_REASONS = 10,
};

static void respond(const sb_host *host, int32_t status, struct json_writer *json)
{
    json_end_object(json);
    json_end_line(json);
    host->respond(host, status, "application/json", json->out->str, json->out->len);
}

sb_status answer_alerts(const sb_host *host, void *user)
{
    const struct watch *watch = user;
    g_autoptr(GString) body = g_string_new(NULL);
    struct json_writer json = {body};
    const struct key *key = watch->keys.firing.newer;

    json_begin_object(&json, NULL);
    json_begin_array(&json, "alerts");
    for (int listed = 0; listed < MOST_LISTED && key != &watch->keys.firing; listed++) {
        notice_write_item(&json, watch, key);
        key = key->newer;
    }
    json_end_array(&json);
    json_put_int(&json, "firing", (int64_t)watch->keys.firing_count);
    respond(host, 200, &json);
    return SB_OK;
}

static void find_stopping(const struct watch *watch, uint64_t scope, GPtrArray *found)
{
    for (const GList *at = keys_firing_in(&watch->keys, scope); at && found->len < MOST_REASONS;
         at = at->next) {
        struct key *key = at->data;

        if (key->alarm->standing.condition == CONDITION_HOLDS)
            g_ptr_array_add(found, key);
    }
}

sb_status answer_budget(const sb_host *host, void *user)
{
    const struct watch *watch = user;
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct json_writer json = {body};
    uint64_t scopes[MOST_SCOPES];
    size_t count = grouping_scopes_asked(host, &watch->rule.grouping, scopes);

    for (size_t i = 0; i < count && !host->rules_out(host, asker_field); i++)
        find_stopping(watch, scopes[i], found);
    json_begin_object(&json, NULL);
    json_put_bool(&json, "allowed", found->len == 0);
    json_put_raw(&json, "budgets", sb_str_of("[]"));
    if (found->len > 0) {
        json_put_string(&json, "reason", ((const struct key *)found->pdata[0])->alarm->message);
        json_begin_array(&json, "alerts");
        for (guint i = 0; i < found->len; i++)
            notice_write_item(&json, watch, found->pdata[i]);
        json_end_array(&json);
    }
    respond(host, found->len > 0 ? 429 : 200, &json);
    return SB_OK;
}
