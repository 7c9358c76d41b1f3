#include "follow/content.h"

void position_assign(struct position *to, const struct position *from)
{
    GBytes *old_state = to->format_state;

    *to = *from;
    if (to->format_state)
        g_bytes_ref(to->format_state);
    g_bytes_unref(old_state);
}

static void content_free(void *data)
{
    struct content *content = data;

    g_array_unref(content->checkpoints);
    g_bytes_unref(content->appended.format_state);
    g_bytes_unref(content->synced.format_state);
    g_free(content->home);
    g_free(content);
}

void catalog_init(struct catalog *catalog)
{
    *catalog = (struct catalog){
        .by_seed = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, content_free),
        .by_opening = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                            (GDestroyNotify)g_ptr_array_unref),
        .unsurveyed = g_ptr_array_new(),
        .unsaved = g_hash_table_new(NULL, NULL),
    };
}

void catalog_clear(struct catalog *catalog)
{
    g_hash_table_unref(catalog->by_seed);
    g_hash_table_unref(catalog->by_opening);
    g_ptr_array_unref(catalog->unsurveyed);
    g_hash_table_unref(catalog->unsaved);
}

struct content *catalog_get(struct catalog *catalog, uint64_t seed)
{
    struct content *content = g_hash_table_lookup(catalog->by_seed, &seed);

    if (content)
        return content;
    content = g_new(struct content, 1);
    *content = (struct content){.seed = seed, .checkpoints = checkpoints_up_to(NULL, 0)};
    g_hash_table_insert(catalog->by_seed, &content->seed, content);
    return content;
}

static const uint64_t *opening_of(const struct content *content)
{
    return &g_array_index(content->checkpoints, struct point, 0).sum;
}

void catalog_set_end(struct catalog *catalog, struct content *content, struct point end,
                     GArray *checkpoints)
{
    bool is_listed = content->checkpoints->len > 0;

    g_array_unref(content->checkpoints);
    content->checkpoints = checkpoints;
    content->end = end;
    if (is_listed || checkpoints->len == 0)
        return;
    const uint64_t *opening = opening_of(content);
    GPtrArray *alike = g_hash_table_lookup(catalog->by_opening, opening);

    if (!alike) {
        alike = g_ptr_array_new();
        g_hash_table_insert(catalog->by_opening, g_memdup2(opening, sizeof *opening), alike);
    }
    g_ptr_array_add(alike, content);
    g_ptr_array_remove(catalog->unsurveyed, content);
}

void catalog_touch(struct catalog *catalog, struct content *content)
{
    content->serial = ++catalog->serial;
    g_hash_table_add(catalog->unsaved, content);
}

static void forget(struct catalog *catalog, struct content *content)
{
    if (content->checkpoints->len > 0) {
        GPtrArray *alike = g_hash_table_lookup(catalog->by_opening, opening_of(content));

        g_ptr_array_remove(alike, content);
        if (alike->len == 0)
            g_hash_table_remove(catalog->by_opening, opening_of(content));
    }
    g_ptr_array_remove(catalog->unsurveyed, content);
    g_hash_table_remove(catalog->unsaved, content);
    g_hash_table_remove(catalog->by_seed, &content->seed);
}

static int latest_first(const void *a, const void *b)
{
    const struct content *first = *(struct content *const *)a;
    const struct content *second = *(struct content *const *)b;

    return (first->serial < second->serial) - (first->serial > second->serial);
}

void catalog_trim(struct catalog *catalog, GHashTable *held, guint most)
{
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    GHashTableIter contents;

    g_hash_table_iter_init(&contents, catalog->by_seed);
    for (void *content; g_hash_table_iter_next(&contents, NULL, &content);) {
        if (!g_hash_table_contains(held, content))
            g_ptr_array_add(absent, content);
    }
    g_ptr_array_sort(absent, latest_first);
    for (guint i = most; i < absent->len; i++)
        forget(catalog, absent->pdata[i]);
}
