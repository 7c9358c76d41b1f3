#include "throttle.h"

#include <inttypes.h>
#include <signalbus/cut.h>

enum {
    STATE_VERSION = 1,
    LARGEST_NUMBER = 1000000,
};

static int64_t unit_ms(const char *name)
{
    static const struct {
        const char *names[3];
        int64_t ms;
    } units[] = {{{"s", "sec", "second"}, 1000},
                 {{"m", "min", "minute"}, 60000},
                 {{"h", "hr", "hour"}, 3600000},
                 {{"d", "day", "day"}, 86400000}};

    for (size_t i = 0; i < G_N_ELEMENTS(units) * 3; i++) {
        if (g_ascii_strcasecmp(name, units[i / 3].names[i % 3]) == 0)
            return units[i / 3].ms;
    }
    return 0;
}

bool throttle_init(struct throttle *throttle, const char *rate)
{
    char *at;
    int64_t units = 1;

    *throttle = (struct throttle){STATE_VERSION};
    if (!g_ascii_strcasecmp(rate, "off") || !g_ascii_strcasecmp(rate, "none"))
        return true;
    throttle->most = g_ascii_strtoll(rate, &at, 10);
    at += strspn(at, " ");
    if (*at != '/')
        return false;
    at += 1 + strspn(at + 1, " ");
    if (g_ascii_isdigit(*at))
        units = g_ascii_strtoll(at, &at, 10);
    if (throttle->most < 1 || throttle->most > LARGEST_NUMBER || units > LARGEST_NUMBER)
        return false;
    throttle->window_ms = units * unit_ms(at + strspn(at, " "));
    return throttle->window_ms > 0;
}

bool throttle_load(struct throttle *throttle, sb_str saved)
{
    struct throttle old;

    if (saved.len == 0)
        return true;
    if (saved.len != sizeof old)
        return false;
    memcpy(&old, saved.ptr, sizeof old);
    old.most = throttle->most;
    old.window_ms = throttle->window_ms;
    *throttle = old;
    return old.version == STATE_VERSION;
}

/* A clock that was set back ends a window too. */
static bool is_over(const struct throttle *throttle, int64_t start_ms, int64_t now_ms)
{
    return now_ms < start_ms || now_ms - start_ms >= throttle->window_ms;
}

bool throttle_allows(const struct throttle *throttle, int64_t spare, int64_t now_ms)
{
    return throttle->sent < throttle->most + spare ||
           is_over(throttle, throttle->window_start_ms, now_ms);
}

void throttle_count_message(struct throttle *throttle, int64_t now_ms)
{
    if (is_over(throttle, throttle->window_start_ms, now_ms)) {
        throttle->window_start_ms = now_ms;
        throttle->sent = 0;
    }
    throttle->sent++;
}

void throttle_hold(struct throttle *throttle, const sb_event *event)
{
    struct held_back *held = &throttle->growing;
    sb_str type = sb_str_cut(sb_str_of(event->type.ptr), sizeof held->types->name - 1);

    if (held->count++ == 0) {
        throttle->first_held_in_ms = throttle->window_start_ms;
        held->first_seq = event->seq;
        held->key = (sb_key){1, 1}; /* So that a summary of one event has a key of its own. */
    }
    held->first_seq = MIN(held->first_seq, event->seq);
    held->last_seq = MAX(held->last_seq, event->seq);
    held->key = key_fold(held->key, event->key);
    for (int i = 0; i < HELD_BACK_TYPES; i++) {
        if (held->types[i].count == 0)
            memcpy(held->types[i].name, type.ptr, type.len);
        if (sb_str_equal(sb_str_of(held->types[i].name), type)) {
            held->types[i].count++;
            break;
        }
    }
}

void throttle_seal(struct throttle *throttle)
{
    if (throttle->sealed.count > 0)
        return;
    throttle->sealed = throttle->growing;
    throttle->growing = (struct held_back){0};
}

bool throttle_is_due(const struct throttle *throttle, int64_t now_ms)
{
    return throttle->growing.count > 0 && is_over(throttle, throttle->first_held_in_ms, now_ms);
}

void held_back_describe(GString *out, const struct held_back *held)
{
    uint64_t others = held->count;

    g_string_append_printf(out, "The rate limit held back %" PRIu64 " more event%s", held->count,
                           held->count == 1 ? "" : "s");
    for (int i = 0; i < HELD_BACK_TYPES && held->types[i].count; i++) {
        g_string_append_printf(out, "%s %" PRIu64 " ", i ? "," : ":", held->types[i].count);
        sb_text_escape(out, sb_str_of(held->types[i].name), SB_ESCAPE_LINE);
        others -= held->types[i].count;
    }
    if (others)
        g_string_append_printf(out, ", %" PRIu64 " of other types", others);
    g_string_append_printf(out, " (seq %" PRIu64 " to %" PRIu64 ").", held->first_seq,
                           held->last_seq);
}
