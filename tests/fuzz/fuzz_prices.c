/* The first line is a model's name, and the rest a price file to price it with. */
#include "fuzz.h"
#include "price/schedule.h"
#include "price/tariff.h"

/* The units that every table must have. */
#define UNIT(name, key, per, dimensions)                                                           \
    "\"" name "\":{\"price_key\":\"" key "\",\"per\":" per ",\"dimensions\":{" dimensions "}}"
#define TOKENS(name, dimensions)                                                                   \
    UNIT(name "_tokens", name "_mtok", "1000000", "\"family\":\"tokens\"," dimensions) ","
#define INPUT "\"direction\":\"input\""
#define OUTPUT "\"direction\":\"output\""
#define WRITE INPUT ",\"token_type\":\"cache_write\""

// clang-format off
static const char base_units[] = "{\"units\":{"
    TOKENS("input", INPUT)
    TOKENS("output", OUTPUT)
    TOKENS("cache_read", INPUT ",\"token_type\":\"cache_read\"")
    TOKENS("cache_write", WRITE)
    TOKENS("cache_write_5m", WRITE ",\"cache_ttl\":\"5m\"")
    TOKENS("cache_write_1h", WRITE ",\"cache_ttl\":\"1h\"")
    TOKENS("output_reasoning", OUTPUT ",\"token_type\":\"reasoning\"")
    UNIT("web_searches", "web_searches_kcount", "1000", "\"family\":\"tool_calls\"") ","
    UNIT("requests", "requests_kcount", "1000", "\"family\":\"requests\"") "}}";
// clang-format on

static void price(const struct prices *prices, sb_str provider, sb_str model)
{
    static const char *const tiers[] = {NULL, "batch", NULL, "batch"};
    const sb_label fast = {sb_str_of("speed"), sb_str_of("fast")};
    const struct units *units = &prices->table->units;
    sb_unit named[MOST_UNITS];
    sb_usage usage = {sizeof usage, 300000, 2000, 1000,  500,
                      100,          400,    2,    named, .conditions = &fast};
    char note[COST_NOTE_SIZE];
    struct tariff tariff = tariff_find(prices, provider, model);

    for (uint32_t i = 0; i < units->count; i++)
        named[i] = (sb_unit){units->of[i].name, i % 3 * 100500000LL};
    for (size_t i = 0; i < G_N_ELEMENTS(tiers); i++) {
        sb_model_call_complete call = {.usage = &usage, .service_tier = sb_str_of(tiers[i])};

        call.base.ts_ns = 21000 * SCHEDULE_DAY_NS + (int64_t)i * SCHEDULE_DAY_NS / 2;
        usage.condition_count = i / 2;
        usage.unit_count = i / 2 * units->count;
        struct cost cost = tariff_cost(&tariff, &call);
        g_assert(cost.picousd >= 0);
        g_assert((cost.source == SB_COST_COMPUTED) == !tariff_note(&tariff, &call, cost, note).len);
        g_assert(cost.source == SB_COST_UNPRICED ? cost.picousd == 0 : tariff.label.len > 0);
    }
    tariff_clear(&tariff);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    const char *file = size ? memchr(text, '\n', size) : NULL;

    if (!file)
        return 0;
    sb_str model = {text, (size_t)(file - text)};
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) overrides = g_ptr_array_new();
    g_autoptr(GHashTable) providers = g_hash_table_new(g_str_hash, g_str_equal);
    struct prices prices = {
        .table = table_read((sb_str){file + 1, size - model.len - 1}, "prices.json",
                            sb_str_of(base_units), &error),
        .overrides = overrides,
        .providers = providers,
    };

    g_assert(!prices.table != !error);
    if (!prices.table)
        return 0;
    price(&prices, (sb_str){0}, model);
    price(&prices, sb_str_of("litellm"), model);
    price(&prices, sb_str_of(prices.table->providers[0].id), model);
    table_free(prices.table);
    return 0;
}
