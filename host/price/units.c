#include "price/units.h"

#include <glib.h>

static const struct {
    const char *name;
    const char *config_key; /* NULL if it follows from the price key. */
} core_units[CORE_UNITS] = {
    [UNIT_INPUT] = {"input_tokens"},
    [UNIT_OUTPUT] = {"output_tokens"},
    [UNIT_CACHE_READ] = {"cache_read_tokens"},
    [UNIT_CACHE_WRITE] = {"cache_write_tokens"},
    [UNIT_CACHE_WRITE_5M] = {"cache_write_5m_tokens"},
    [UNIT_CACHE_WRITE_1H] = {"cache_write_1h_tokens"},
    [UNIT_REASONING] = {"output_reasoning_tokens", "reasoning"},
    [UNIT_SEARCHES] = {"web_searches", "thousand_searches"},
    [UNIT_REQUESTS] = {"requests", "thousand_requests"},
};

const struct unit *units_find(const struct units *units, sb_str name)
{
    for (uint32_t i = 0; i < units->count; i++) {
        if (sb_str_equal(units->of[i].name, name))
            return &units->of[i];
    }
    return NULL;
}

const struct unit *units_find_price_key(const struct units *units, sb_str key)
{
    for (uint32_t i = 0; i < units->count; i++) {
        if (sb_str_equal(units->of[i].price_key, key))
            return &units->of[i];
    }
    return NULL;
}

const struct unit *units_find_dimensions(const struct units *units, sb_total dimensions)
{
    for (uint32_t i = 0; i < units->count; i++) {
        if (units->of[i].dimensions == dimensions)
            return &units->of[i];
    }
    return NULL;
}

/* A usage with no count of the cache, of reasoning or of searches is taken to have had none. */
static bool may_go_uncounted(const struct units *units, const struct unit *unit)
{
    for (enum core_unit i = UNIT_CACHE_READ; i < CORE_UNITS; i++) {
        if (unit_includes(units->core[i], unit))
            return false;
    }
    return unit != units->core[UNIT_INPUT] && unit != units->core[UNIT_OUTPUT];
}

const char *units_index(struct units *units)
{
    for (enum core_unit i = 0; i < CORE_UNITS; i++) {
        units->core[i] = units_find(units, sb_str_of(core_units[i].name));
        if (!units->core[i])
            return core_units[i].name;
    }
    sb_total tokens = units->core[UNIT_INPUT]->dimensions & units->core[UNIT_OUTPUT]->dimensions;
    for (uint32_t i = 0; i < units->count; i++) {
        units->of[i].is_tokens = (units->of[i].dimensions & tokens) == tokens;
        units->of[i].may_go_uncounted = may_go_uncounted(units, &units->of[i]);
    }
    return NULL;
}

sb_str unit_config_key(const struct unit *unit)
{
    sb_str key = unit->price_key;

    for (enum core_unit i = 0; i < CORE_UNITS; i++) {
        if (core_units[i].config_key && g_str_equal(core_units[i].name, unit->name.ptr))
            return sb_str_of(core_units[i].config_key);
    }
    if (g_str_has_suffix(key.ptr, "_mtok"))
        key.len -= strlen("_mtok");
    return key;
}
