#include "price/extracted.h"

/* The reader names an item of a list by its kind, which is what a step's rule matches. */
static bool is_path(const struct extractor_path *path, char *const *keys)
{
    for (uint32_t i = 0; i < path->step_count; i++) {
        const struct path_step *step = &path->steps[i];
        g_autofree char *lower = keys[i] ? g_utf8_strdown(keys[i], -1) : NULL;

        if (!lower || !(step->match ? rule_accepts(step->match, sb_str_of(lower))
                                    : g_str_equal(step->key, keys[i])))
            return false;
    }
    return keys[path->step_count] == NULL;
}

/* `wholes` is a usage whose input_tokens includes the cache, as the price file's does. A part may
 * have been read under another key already, so it is not added again. */
static void add_count(const struct units *units, struct usage_store *wholes,
                      const struct unit *unit, int64_t millionths)
{
    sb_usage *usage = &wholes->usage;
    int64_t count = millionths / SB_UNIT_ONE;
    int64_t *const parts[CORE_UNITS] = {
        [UNIT_CACHE_READ] = &usage->cache_read_tokens,
        [UNIT_CACHE_WRITE] = &usage->cache_write_tokens,
        [UNIT_CACHE_WRITE_5M] = &usage->cache_write_tokens,
        [UNIT_CACHE_WRITE_1H] = &usage->cache_write_1h_tokens,
        [UNIT_REASONING] = &usage->reasoning_tokens,
        [UNIT_SEARCHES] = &usage->web_searches,
    };

    for (enum core_unit core = 0; core < CORE_UNITS; core++) {
        if (unit == units->core[core] && parts[core]) {
            *parts[core] = MAX(*parts[core], count);
            return;
        }
    }
    if (unit == units->core[UNIT_INPUT])
        usage->input_tokens = MIN(usage->input_tokens + count, USAGE_MAX_COUNT);
    else if (unit == units->core[UNIT_OUTPUT])
        usage->output_tokens = MIN(usage->output_tokens + count, USAGE_MAX_COUNT);
    else
        usage_add_unit(wholes, unit->name, millionths);
}

/* Uses the first of the provider's extractors that has the key. False if none has. */
static bool extract(const struct tariff *tariff, struct usage_store *wholes, sb_unit counted)
{
    const struct provider *provider = tariff->match.provider;
    g_autofree char *name = g_strndup(counted.name.ptr, counted.name.len);
    g_auto(GStrv) keys = g_strsplit(name, ".", -1);
    bool is_found = false;

    for (uint32_t i = 0; i < provider->extractor_count && !is_found; i++) {
        const struct extractor *extractor = &provider->extractors[i];

        for (uint32_t j = 0; j < extractor->mapping_count; j++) {
            const struct extractor_mapping *mapping = &extractor->mappings[j];
            const struct unit *unit =
                is_path(&mapping->path, keys) ? units_find(tariff->units, mapping->unit) : NULL;

            if (unit)
                add_count(tariff->units, wholes, unit, counted.millionths);
            is_found |= unit != NULL;
        }
    }
    return is_found;
}

/* Takes the cache out of the input again. A part that is larger than its whole was beside it. */
static void separate(struct usage_store *wholes)
{
    sb_usage *usage = &wholes->usage;

    usage->cache_write_tokens = MAX(usage->cache_write_tokens, usage->cache_write_1h_tokens);
    if (usage->cache_read_tokens + usage->cache_write_tokens <= usage->input_tokens)
        usage->input_tokens -= usage->cache_read_tokens + usage->cache_write_tokens;
    else
        usage_doubt(wholes, COST_CONTRADICTION, sb_str_of("cache_read_tokens"));
    if (usage->reasoning_tokens > usage->output_tokens) {
        usage->output_tokens += usage->reasoning_tokens;
        usage_doubt(wholes, COST_CONTRADICTION, sb_str_of("reasoning_tokens"));
    }
}

static sb_str first_unknown(const struct units *units, const sb_usage *usage)
{
    for (size_t i = 0; i < usage->unit_count; i++) {
        if (!units_find(units, usage->units[i].name))
            return usage->units[i].name;
    }
    return (sb_str){0};
}

sb_str extracted_apply(const struct tariff *tariff, struct usage_store *store)
{
    sb_usage *usage = &store->usage;
    sb_unit units[USAGE_MAX_UNITS];
    size_t count = usage->unit_count;

    if (!tariff->label.ptr)
        return (sb_str){0};
    sb_str unknown = first_unknown(tariff->units, usage);
    if (!unknown.ptr || !tariff->match.provider)
        return unknown;
    memcpy(units, usage->units, count * sizeof *units);
    usage->unit_count = 0;
    usage->input_tokens = usage_all_input(usage);
    for (size_t i = 0; i < count; i++) {
        if (units_find(tariff->units, units[i].name) || !extract(tariff, store, units[i]))
            usage_add_unit(store, units[i].name, units[i].millionths);
    }
    separate(store);
    return first_unknown(tariff->units, usage);
}
