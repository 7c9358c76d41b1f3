#include "notice.h"

#include "common/clock.h"

#include <inttypes.h>

static int64_t in_ns(const struct watch *watch, int64_t time)
{
    return MIN(MIN(time, watch->timeline.present), INT64_MAX / NS_PER_MS) * NS_PER_MS;
}

static GString *start_message(const struct watch *watch, const struct key *key, const char *state)
{
    GString *out = g_string_new(NULL);

    g_string_printf(out, "Alert %s is %s", watch->rule.name, state);
    if (*key->alarm->name)
        g_string_append_printf(out, " for %s", key->alarm->name);
    return out;
}

char *notice_message(const struct watch *watch, const struct key *key, enum condition condition,
                     const struct counters *totals)
{
    const struct rule *rule = &watch->rule;
    g_autoptr(GString) out = start_message(watch, key, "firing");

    if (condition == CONDITION_SILENT) {
        g_string_append_printf(out, ": no event for %s, since ", rule->silence_text);
        sb_text_time(out, in_ns(watch, key->history.latest));
    } else {
        g_string_append_printf(out, ": over %s, ", rule->window_text);
        measures_say(out, &rule->measures, totals);
    }
    return g_strconcat(out->str, ".", NULL);
}

static void write_fields(struct json_writer *json, const struct watch *watch, const struct key *key,
                         const char *message)
{
    const struct rule *rule = &watch->rule;
    const struct alarm *alarm = key->alarm;
    bool is_silent = alarm->standing.condition == CONDITION_SILENT;
    g_autofree char *episode = g_strdup_printf("%016" PRIx64, key->history.episode);

    json_put_string(json, "alert", rule->name);
    json_put_string(json, "key", alarm->name);
    json_put_raw(json, "by", sb_str_of(alarm->fields));
    json_put_string(json, "rule", is_silent ? "silence" : rule->fire_text);
    json_put_time(json, "since", in_ns(watch, alarm->standing.since));
    json_put_bool(json, "stop", rule->stops && !is_silent);
    json_put_string(json, "episode", episode);
    json_put_string(json, "message", message);
}

/* If a crash repeats it, it has the same id, and the host drops it. */
static void emit(const struct watch *watch, const struct key *key, const char *type, int64_t time,
                 const char *message)
{
    const sb_host *host = watch->host;
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *id = g_strdup_printf("%s:%016" PRIx64, watch->rule.name, key->history.episode);
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", type);
    json_put_time(&json, "ts", in_ns(watch, time));
    json_put_string(&json, "id", id);
    write_fields(&json, watch, key, message);
    json_end_object(&json);
    if (host->emit_json(host, out->str, out->len) != SB_OK)
        host->log(host, "cannot emit an %s; do alerts cause each other in a circle?", type);
}

void notice_emit_fired(const struct watch *watch, const struct key *key)
{
    emit(watch, key, ALERT_FIRED, key->alarm->standing.since, key->alarm->message);
}

void notice_emit_resolved(const struct watch *watch, const struct key *key, int64_t time,
                          const char *why)
{
    g_autoptr(GString) message = start_message(watch, key, "resolved");

    if (why)
        g_string_append_printf(message, ": %s", why);
    sb_text_puts(message, ".");
    emit(watch, key, ALERT_RESOLVED, MAX(time, key->alarm->standing.since), message->str);
}

void notice_write_item(struct json_writer *json, const struct watch *watch, const struct key *key)
{
    json_begin_object(json, NULL);
    write_fields(json, watch, key, key->alarm->message);
    json_end_object(json);
}
