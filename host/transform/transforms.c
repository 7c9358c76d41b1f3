#include "event/declared.h"
#include "transform/compiled.h"
#include "transform/secret.h"

static bool any_edit(const struct transforms *transforms, bool (*holds)(const struct edit *edit))
{
    for (guint i = 0; i < transforms->list->len; i++) {
        const GArray *edits = transforms_at(transforms, i)->edits;

        for (guint j = 0; j < edits->len; j++) {
            if (holds(&g_array_index(edits, struct edit, j)))
                return true;
        }
    }
    return false;
}

/* A mask hashes an identifier, and a new id gives an amendment a hashed one. */
static bool needs_secret(const struct edit *edit)
{
    const struct target *target = &edit->target;

    if (edit->action == ACTION_MASK)
        return target->place == PLACE_EVERYWHERE || target->is_identifier;
    return edit->action == ACTION_HASH || target_is(target, "id");
}

static bool changes_service(const struct edit *edit)
{
    return edit->target.place == PLACE_EVERYWHERE || target_is(&edit->target, "service");
}

static bool choose_secret(struct transforms *transforms, const struct config *config,
                          GError **error)
{
    sb_str secret = settings_get(config->host, "hash_secret").text;

    if (secret.ptr && secret.len < SECRET_SHORTEST)
        return section_error(config_section(config, "host"), "hash_secret", error,
                             "hash_secret: expected at least %d characters; "
                             "`openssl rand -hex 32` makes a good one",
                             SECRET_SHORTEST);
    if (secret.ptr)
        digest_key_init(&transforms->key, secret);
    else if (any_edit(transforms, needs_secret))
        transforms->secret_folder = config_state_dir(config->host);
    return true;
}

struct transforms *transforms_load(const struct config *config, GError **error)
{
    g_autoptr(GPtrArray) sections = config_sections(config, "transform");
    struct transforms *transforms = g_atomic_rc_box_new0(struct transforms);
    bool ok = true;

    transforms->list = g_array_new(false, true, sizeof(struct transform));
    g_array_set_clear_func(transforms->list, transform_clear);
    declared_use(config->event_types);
    for (guint i = 0; ok && i < sections->len; i++) {
        g_array_set_size(transforms->list, i + 1);
        ok = transform_read(transforms_at(transforms, i), sections->pdata[i], error);
    }
    if (!ok || !choose_secret(transforms, config, error)) {
        transforms_unref(transforms);
        return NULL;
    }
    transforms->may_change_service = any_edit(transforms, changes_service);
    transforms->may_set_provider = any_edit(transforms, edit_sets_provider);
    return transforms;
}

bool transforms_open(struct transforms *transforms, GError **error)
{
    if (!transforms->secret_folder)
        return true;
    g_autofree char *secret = secret_get(transforms->secret_folder, error);

    if (!secret)
        return false;
    digest_key_init(&transforms->key, sb_str_of(secret));
    g_clear_pointer(&transforms->secret_folder, g_free);
    return true;
}

struct transforms *transforms_ref(struct transforms *transforms)
{
    return g_atomic_rc_box_acquire(transforms);
}

static void clear(void *data)
{
    struct transforms *transforms = data;

    g_array_unref(transforms->list);
    g_free(transforms->secret_folder);
}

void transforms_unref(struct transforms *transforms)
{
    g_atomic_rc_box_release_full(transforms, clear);
}

void transforms_continue(struct transforms *transforms, const struct transforms *old)
{
    for (guint i = 0; i < transforms->list->len; i++) {
        struct transform *transform = transforms_at(transforms, i);

        for (guint j = 0; j < old->list->len; j++) {
            if (!g_str_equal(transforms_at(old, j)->name, transform->name))
                continue;
            g_atomic_rc_box_release(transform->totals);
            transform->totals = g_atomic_rc_box_acquire(transforms_at(old, j)->totals);
        }
    }
}

static void status_clear(void *status)
{
    g_free(((struct transform_status *)status)->name);
}

GArray *transforms_statuses(const struct transforms *transforms)
{
    GArray *statuses = g_array_new(false, false, sizeof(struct transform_status));

    g_array_set_clear_func(statuses, status_clear);
    for (guint i = 0; i < transforms->list->len; i++) {
        const struct transform *transform = transforms_at(transforms, i);
        struct transform_status status = {g_strdup(transform->name), transform->totals->changed,
                                          transform->totals->dropped};

        g_array_append_val(statuses, status);
    }
    return statuses;
}

uint64_t transform_counts_keep(const struct transform_counts *counts)
{
    uint64_t dropped = 0;

    for (guint i = 0; counts && i < counts->transforms->list->len; i++) {
        struct transform_totals *totals = transforms_at(counts->transforms, i)->totals;

        totals->changed += counts->of[i].changed;
        totals->dropped += counts->of[i].dropped;
        dropped += counts->of[i].dropped;
    }
    return dropped;
}

void transform_counts_free(struct transform_counts *counts)
{
    if (!counts)
        return;
    transforms_unref(counts->transforms);
    g_free(counts);
}
