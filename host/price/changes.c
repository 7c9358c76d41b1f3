#include "price/changes.h"

#include "base/error.h"
#include "price/describe.h"

enum {
    MOST_LISTED = 50,       /* Of each kind of change. */
    MOST_PERCENT_LOST = 20, /* Of the models that cost something. */
    LARGE_PROVIDER = 10,    /* A provider with that many must keep half of them. */
};

/* The models of a table by "provider:id". */
struct listing {
    GPtrArray *labels; /* In the table's order. */
    GHashTable *models;
};

static struct listing list_models(const struct table *table)
{
    struct listing listing = {g_ptr_array_new_with_free_func(g_free),
                              g_hash_table_new(g_str_hash, g_str_equal)};

    for (uint32_t i = 0; i < table->provider_count; i++) {
        const struct provider *provider = &table->providers[i];

        for (uint32_t j = 0; j < provider->model_count; j++) {
            char *label = g_strconcat(provider->id, ":", provider->models[j].id, NULL);

            g_ptr_array_add(listing.labels, label);
            g_hash_table_insert(listing.models, label, &provider->models[j]);
        }
    }
    return listing;
}

static void listing_clear(struct listing *listing)
{
    g_hash_table_unref(listing->models);
    g_ptr_array_unref(listing->labels);
}

static char **lines_of(const struct model *model)
{
    g_autoptr(GString) text = g_string_new(NULL);

    describe_model(text, model);
    return g_strsplit(g_strchomp(text->str), "\n", -1);
}

static void append_lacking(GString *out, char mark, char **lines, char **others)
{
    for (char **line = lines; *line; line++) {
        if (!g_strv_contains((const char *const *)others, *line))
            g_string_append_printf(out, "  %c%s\n", mark, *line + 1);
    }
}

static void append_unlisted(GString *out, unsigned count)
{
    if (count > MOST_LISTED)
        g_string_append_printf(out, "... and %u more\n", count - MOST_LISTED);
}

static unsigned describe_changed(GString *out, const struct listing *old, const struct listing *new)
{
    unsigned count = 0;

    for (guint i = 0; i < new->labels->len; i++) {
        const char *label = new->labels->pdata[i];
        const struct model *was = g_hash_table_lookup(old->models, label);

        if (!was)
            continue;
        g_auto(GStrv) before = lines_of(was);
        g_auto(GStrv) after = lines_of(g_hash_table_lookup(new->models, label));
        if (g_strv_equal((const char *const *)before, (const char *const *)after))
            continue;
        count++;
        if (count > MOST_LISTED)
            continue;
        g_string_append_printf(out, "changed %s\n", label);
        append_lacking(out, '-', before, after);
        append_lacking(out, '+', after, before);
    }
    append_unlisted(out, count);
    return count;
}

static unsigned describe_only_in(GString *out, const char *verb, const struct listing *listing,
                                 const struct listing *other)
{
    unsigned count = 0;

    for (guint i = 0; i < listing->labels->len; i++) {
        const char *label = listing->labels->pdata[i];

        if (g_hash_table_contains(other->models, label))
            continue;
        count++;
        if (count <= MOST_LISTED)
            g_string_append_printf(out, "%s %s\n", verb, label);
    }
    append_unlisted(out, count);
    return count;
}

void changes_describe(GString *out, const struct table *old, const struct table *new)
{
    struct listing before = list_models(old);
    struct listing after = list_models(new);
    unsigned changed = describe_changed(out, &before, &after);
    unsigned added = describe_only_in(out, "added", &after, &before);
    unsigned removed = describe_only_in(out, "removed", &before, &after);

    for (const struct unit *unit = new->units.of; unit < new->units.of + new->units.count; unit++) {
        if (!units_find(&old->units, unit->name))
            g_string_append_printf(out, "added the unit %s\n", unit->name.ptr);
    }
    g_string_append_printf(out, "Models: %u changed, %u added, %u removed.\n", changed, added,
                           removed);
    listing_clear(&before);
    listing_clear(&after);
}

/* How many of its rates are above 0, in the period that has most. */
static uint32_t count_charges(const struct model *model)
{
    uint32_t most = 0;

    for (uint32_t i = 0; model && !model->is_unreadable && i < model->period_count; i++) {
        const struct rates *rates = &model->periods[i].rates;
        uint32_t count = 0;

        for (uint32_t j = 0; j < rates->count; j++)
            count += rates->of[j].base > 0;
        most = MAX(most, count);
    }
    return most;
}

struct losses {
    unsigned priced;
    unsigned lost; /* Of those: the models that are gone, or have fewer rates. */
};

static struct losses count_losses(const struct provider *provider, const struct listing *new)
{
    struct losses losses = {0};

    for (uint32_t i = 0; i < provider->model_count; i++) {
        g_autofree char *label = g_strconcat(provider->id, ":", provider->models[i].id, NULL);
        uint32_t charges = count_charges(&provider->models[i]);

        losses.priced += charges > 0;
        losses.lost += count_charges(g_hash_table_lookup(new->models, label)) < charges;
    }
    return losses;
}

static bool refuse_losses(struct losses losses, const char *whose, GError **error)
{
    return error_set(error, "it drops rates of %u of the %u priced models of %s", losses.lost,
                     losses.priced, whose);
}

bool changes_check(const struct table *old, const struct table *new, const char **dropped,
                   GError **error)
{
    struct listing after = list_models(new);
    struct losses all = {0};
    struct losses gutted = {0};
    const char *gutted_id = NULL;

    for (uint32_t i = 0; i < old->provider_count; i++) {
        struct losses losses = count_losses(&old->providers[i], &after);

        all.priced += losses.priced;
        all.lost += losses.lost;
        if (losses.lost > gutted.lost && losses.priced >= LARGE_PROVIDER &&
            losses.lost * 2 > losses.priced) {
            gutted = losses;
            gutted_id = old->providers[i].id;
        }
    }
    listing_clear(&after);
    *dropped = NULL;
    if ((all.lost - gutted.lost) * 100 > (all.priced - gutted.priced) * MOST_PERCENT_LOST)
        return refuse_losses(all, "the table in use", error);
    *dropped = gutted_id;
    return !gutted_id || refuse_losses(gutted, gutted_id, error);
}
