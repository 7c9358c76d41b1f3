#include "price/table.h"

#include <stdatomic.h>

/* One alternative of a model's rule. */
struct alternative {
    const struct rule *rule;
    const struct model *model;
};

struct model_index {
    GHashTable *by_name; /* For each name in an `equals`, the first model that has it. */
    GArray *others;      /* Every other alternative. */
};

static void index_rule(struct model_index *index, struct model *model, const struct rule *rule)
{
    if (rule->kind == RULE_OR) {
        for (uint32_t i = 0; i < rule->part_count; i++)
            index_rule(index, model, &rule->parts[i]);
    } else if (rule->kind != RULE_EQUALS) {
        g_array_append_vals(index->others, &(struct alternative){rule, model}, 1);
    } else if (!g_hash_table_contains(index->by_name, rule->text.ptr)) {
        g_hash_table_insert(index->by_name, (char *)rule->text.ptr, model);
    }
}

static struct model_index *index_new(const struct provider *provider)
{
    struct model_index *index = g_new(struct model_index, 1);

    index->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    index->others = g_array_new(false, false, sizeof(struct alternative));
    for (uint32_t i = 0; i < provider->model_count; i++)
        index_rule(index, &provider->models[i], &provider->models[i].match);
    return index;
}

static void index_free(struct model_index *index)
{
    if (!index)
        return;
    g_hash_table_unref(index->by_name);
    g_array_unref(index->others);
    g_free(index);
}

static const struct model_index *index_of(const struct provider *provider)
{
    struct model_index *_Atomic *place = &((struct provider *)provider)->index;
    struct model_index *index = *place;

    if (index)
        return index;
    struct model_index *made = index_new(provider);
    if (atomic_compare_exchange_strong(place, &index, made))
        return made;
    index_free(made); /* Another thread was first. */
    return index;
}

const struct model *provider_find(const struct provider *provider, sb_str name)
{
    const struct model_index *index = index_of(provider);
    const struct model *named = g_hash_table_lookup(index->by_name, name.ptr);

    for (guint i = 0; i < index->others->len; i++) {
        struct alternative other = g_array_index(index->others, struct alternative, i);

        if (named && other.model >= named)
            break;
        if (rule_accepts(other.rule, name))
            return other.model;
    }
    return named;
}

const struct provider *table_provider(const struct table *table, const char *id)
{
    for (uint32_t i = 0; i < table->provider_count; i++) {
        if (g_str_equal(table->providers[i].id, id))
            return &table->providers[i];
    }
    return NULL;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    for (uint32_t i = 0; i < table->provider_count; i++)
        index_free(table->providers[i].index);
    g_ptr_array_unref(table->blocks);
    g_ptr_array_unref(table->regexes);
    g_free(table);
}
