/* The state is a heading and then entries, each of which starts with a byte for its kind.
 * A later entry replaces an earlier one. That of a key has its numbers, the slices that
 * changed, and any alarm with its three texts. */
#include "state.h"

#include "common/clock.h"

#include <signalbus/text.h>

enum {
    STATE_VERSION = 1,
    TIMELINE_GAP_MS = 30000, /* How often the time alone is worth saving. */
    ALARM_TEXTS = 3,
};

enum entry {
    ENTRY_TIMELINE,
    ENTRY_KEY,
    ENTRY_KEY_WITH_ALARM,
    ENTRY_REMOVAL,
};

struct heading {
    uint32_t version;
    uint32_t counter_count;
    int64_t window;
    uint64_t layout;
    uint64_t edition;
};

static void write_byte(GString *out, size_t value)
{
    sb_text_add(out, &(uint8_t){(uint8_t)value}, 1);
}

static void write_text(GString *out, const char *text)
{
    sb_text_add(out, text, strlen(text) + 1);
}

/* It has the slices from the time `from` on, and says whether the earlier ones stay. */
static void write_key(GString *out, const struct shape *shape, const struct key *key, int64_t from)
{
    size_t first = window_find(&key->window, shape, from);
    size_t count = key->window.count - first;

    write_byte(out, key->alarm ? ENTRY_KEY_WITH_ALARM : ENTRY_KEY);
    sb_text_add(out, &key->history, sizeof key->history);
    write_byte(out, first > 0);
    write_byte(out, count);
    if (count > 0)
        sb_text_add(out, window_slice(&key->window, shape, first), count * shape->slice_size);
    if (!key->alarm)
        return;
    sb_text_add(out, &key->alarm->standing, sizeof key->alarm->standing);
    write_text(out, key->alarm->name);
    write_text(out, key->alarm->fields);
    write_text(out, key->alarm->message ? key->alarm->message : "");
}

static void write_timeline(GString *out, const struct watch *watch)
{
    write_byte(out, ENTRY_TIMELINE);
    sb_text_add(out, &watch->timeline, sizeof watch->timeline);
}

static bool append_changes(struct watch *watch)
{
    g_autoptr(GString) out = g_string_new(NULL);
    GArray *changed = watch->keys.changed;

    write_timeline(out, watch);
    for (guint i = 0; i < changed->len; i++) {
        uint64_t id = g_array_index(changed, uint64_t, i);
        struct key *key = keys_find(&watch->keys, id);

        if (!key) {
            write_byte(out, ENTRY_REMOVAL);
            sb_text_add(out, &id, sizeof id);
        } else if (key->changed_from != UNCHANGED) {
            write_key(out, &watch->rule.shape, key, key->changed_from);
            key->changed_from = UNCHANGED;
        }
    }
    return watch->host->append_state(watch->host, out->str, out->len);
}

static void write_whole_key(GString *out, const struct shape *shape, struct key *key)
{
    write_key(out, shape, key, 0);
    key->changed_from = UNCHANGED;
}

/* The idle keys go in their order, which loading then restores. */
static void save_whole(struct watch *watch)
{
    const struct rule *rule = &watch->rule;
    struct keys *keys = &watch->keys;
    g_autoptr(GString) out = g_string_new(NULL);
    struct heading heading = {STATE_VERSION, (uint32_t)rule->shape.counter_count,
                              rule->shape.length, rule->layout, rule->edition};

    sb_text_add(out, &heading, sizeof heading);
    write_timeline(out, watch);
    for (struct key *key = keys->idle.newer; key != &keys->idle; key = key->newer)
        write_whole_key(out, &rule->shape, key);
    for (struct key *key = keys->firing.newer; key != &keys->firing; key = key->newer)
        write_whole_key(out, &rule->shape, key);
    watch->host->save_state(watch->host, out->str, out->len);
}

void state_save(struct watch *watch)
{
    bool is_time_due = g_hash_table_size(watch->keys.by_id) > 0 &&
                       clock_ms() - watch->saved_uptime >= TIMELINE_GAP_MS;

    if (watch->keys.changed->len == 0 && !watch->needs_whole_save && !is_time_due)
        return;
    if (watch->needs_whole_save || !append_changes(watch))
        save_whole(watch);
    g_array_set_size(watch->keys.changed, 0);
    watch->needs_whole_save = false;
    watch->saved_uptime = clock_ms();
}

/* Returns the next `len` bytes, or NULL if there are fewer. */
static const char *take(sb_str *rest, size_t len)
{
    const char *start = rest->ptr;

    if (len > rest->len)
        return NULL;
    *rest = (sb_str){start + len, rest->len - len};
    return start;
}

static bool take_into(sb_str *rest, void *value, size_t len)
{
    const char *bytes = take(rest, len);

    if (bytes)
        memcpy(value, bytes, len);
    return bytes != NULL;
}

static bool read_slices(sb_str *rest, const struct shape *shape, struct key *key)
{
    struct window *window = &key->window;
    uint8_t keeps_earlier;
    uint8_t count;
    int64_t from;

    if (!take_into(rest, &keeps_earlier, 1) || !take_into(rest, &count, 1))
        return false;
    const char *slices = take(rest, count * shape->slice_size);

    if (!slices)
        return false;
    if (!keeps_earlier)
        window->count = 0;
    window_drop_old(window, shape, key->history.latest);
    if (count == 0)
        return true;
    memcpy(&from, slices, sizeof from);
    window_replace_end(window, shape, window_find(window, shape, from), slices, count);
    return true;
}

static bool read_alarm(sb_str *rest, struct keys *keys, struct key *key)
{
    struct standing standing;
    const char *texts[ALARM_TEXTS];

    if (!take_into(rest, &standing, sizeof standing))
        return false;
    for (size_t i = 0; i < ALARM_TEXTS; i++) {
        texts[i] = take(rest, strnlen(rest->ptr, rest->len) + 1);
        if (!texts[i])
            return false;
    }
    keys_add_alarm(key, standing.scope, g_strdup(texts[0]), g_strdup(texts[1]));
    key->alarm->standing = standing;
    key->alarm->standing.condition = CONDITION_WELL;
    if (standing.condition != CONDITION_WELL)
        keys_set_condition(keys, key, (enum condition)standing.condition, g_strdup(texts[2]));
    return true;
}

static bool read_key(sb_str *rest, struct keys *keys, const struct shape *shape, bool has_alarm)
{
    struct history history;

    if (!take_into(rest, &history, sizeof history))
        return false;
    struct key *key = keys_find(keys, history.id);

    if (!key)
        key = keys_add(keys, history);
    key->history = history;
    keys_remove_alarm(keys, key);
    return read_slices(rest, shape, key) && (!has_alarm || read_alarm(rest, keys, key));
}

static bool read_removal(sb_str *rest, struct keys *keys)
{
    uint64_t id;

    if (!take_into(rest, &id, sizeof id))
        return false;
    struct key *key = keys_find(keys, id);

    if (key)
        keys_remove(keys, key);
    return true;
}

static bool read_entry(sb_str *rest, struct watch *watch, const struct shape *shape)
{
    char entry = *take(rest, 1);

    if (entry == ENTRY_TIMELINE)
        return take_into(rest, &watch->timeline, sizeof watch->timeline);
    if (entry == ENTRY_REMOVAL)
        return read_removal(rest, &watch->keys);
    return (entry == ENTRY_KEY || entry == ENTRY_KEY_WITH_ALARM) &&
           read_key(rest, &watch->keys, shape, entry == ENTRY_KEY_WITH_ALARM);
}

bool state_load(struct watch *watch, sb_str saved)
{
    struct heading heading;

    watch->saved_layout = watch->rule.layout;
    watch->saved_edition = watch->rule.edition;
    if (saved.len == 0)
        return true;
    if (!take_into(&saved, &heading, sizeof heading) || heading.version != STATE_VERSION)
        return false;
    struct shape shape = window_shape(heading.window, heading.counter_count, 0);

    watch->saved_layout = heading.layout;
    watch->saved_edition = heading.edition;
    while (saved.len > 0) {
        if (!read_entry(&saved, watch, &shape))
            return false;
    }
    g_array_set_size(watch->keys.changed, 0);
    return true;
}
