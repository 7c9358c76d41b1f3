#include "price/table.h"

static void index_rule(struct provider *provider, struct model *model, const struct rule *rule)
{
    if (rule->kind == RULE_OR) {
        for (uint32_t i = 0; i < rule->part_count; i++)
            index_rule(provider, model, &rule->parts[i]);
    } else if (rule->kind != RULE_EQUALS) {
        g_array_append_vals(provider->others, &(struct alternative){rule, model}, 1);
    } else if (!g_hash_table_contains(provider->by_name, rule->text.ptr)) {
        g_hash_table_insert(provider->by_name, (char *)rule->text.ptr, model);
    }
}

void provider_index(struct provider *provider)
{
    provider->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    provider->others = g_array_new(false, false, sizeof(struct alternative));
    for (uint32_t i = 0; i < provider->model_count; i++)
        index_rule(provider, &provider->models[i], &provider->models[i].match);
}

const struct model *provider_find(const struct provider *provider, sb_str name)
{
    const struct model *named = g_hash_table_lookup(provider->by_name, name.ptr);

    for (guint i = 0; i < provider->others->len; i++) {
        struct alternative other = g_array_index(provider->others, struct alternative, i);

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
    for (uint32_t i = 0; i < table->provider_count; i++) {
        g_clear_pointer(&table->providers[i].by_name, g_hash_table_unref);
        g_clear_pointer(&table->providers[i].others, g_array_unref);
    }
    g_ptr_array_unref(table->blocks);
    g_ptr_array_unref(table->regexes);
    g_string_chunk_free(table->texts);
    g_free(table);
}
