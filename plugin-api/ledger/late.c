#include "ledger/late.h"

#include "ledger/schema.h"

struct late_costs *late_costs_new(struct name_cache *names)
{
    struct late_costs late = {names, call_reader_new(names),
                              .quarters = g_hash_table_new(NULL, NULL)};

    return g_memdup2(&late, sizeof late);
}

void late_costs_free(struct late_costs *late)
{
    call_reader_free(late->calls);
    g_hash_table_unref(late->quarters);
    g_free(late);
}

static void *quarter_key(int64_t ts_ns)
{
    return GSIZE_TO_POINTER(ts_ns / QUARTER_NS);
}

void late_costs_apply(struct late_costs *late, sqlite3_stmt *row, struct entry_cost *cost)
{
    bool may_have_price = late->prices && cost->source == SB_COST_UNPRICED;

    if (!may_have_price && (cost->note || !cost_is_doubtful(cost->source)))
        return;
    const sb_model_call_complete *call = call_read(late->calls, row);
    if (may_have_price)
        call = late->prices->price(late->prices->data, call);
    if (call->cost_source != cost->source)
        g_hash_table_add(late->quarters, quarter_key(call->base.ts_ns));
    *cost = (struct entry_cost){call->cost_picousd, call->cost_source,
                                names_id_for_reading(late->names, call_note(call))};
}

bool late_costs_outdate(const struct late_costs *late, int64_t ts_ns)
{
    return g_hash_table_contains(late->quarters, quarter_key(ts_ns));
}
