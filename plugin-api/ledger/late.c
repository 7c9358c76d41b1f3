#include "ledger/late.h"

#include "ledger/reprice.h"

struct late_costs {
    struct db *db;
    struct name_cache *names;
    struct call_reader *calls;
    const struct ledger_prices *prices;
    int64_t tried_before_ns; /* The writer has tried these prices on earlier calls. */
};

struct late_costs *late_costs_new(struct db *db, struct name_cache *names,
                                  const struct ledger_prices *prices)
{
    struct late_costs late = {db, names, call_reader_new(names), prices,
                              reprice_tried_before(db, prices->digest)};

    return g_memdup2(&late, sizeof late);
}

void late_costs_free(struct late_costs *late)
{
    call_reader_free(late->calls);
    g_free(late);
}

void late_costs_apply(struct late_costs *late, sqlite3_stmt *row, struct entry_cost *cost)
{
    if (cost->source != SB_COST_UNPRICED ||
        sqlite3_column_int64(row, COLUMN_TS) < late->tried_before_ns)
        return;
    const sb_model_call_complete *call =
        late->prices->price(late->prices->data, call_read(late->calls, row));

    *cost = (struct entry_cost){call->cost_picousd, call->cost_source,
                                names_id_for_reading(late->names, call_note(call))};
}

bool late_costs_change(struct late_costs *late, struct span span)
{
    static const char unpriced[] = "SELECT " CALL_COLUMNS " FROM entry WHERE ts_ns >= ?"
                                   " AND ts_ns < ? AND kind = 0 AND cost_source = 0";
    g_autoptr(sqlite3_stmt) row =
        db_query(late->db, unpriced, MAX(span.from_ns, late->tried_before_ns), span.to_ns);

    while (db_step(late->db, row)) {
        int64_t note = sqlite3_column_int64(row, COLUMN_PROBLEM);
        struct entry_cost cost = {0, SB_COST_UNPRICED, note};

        late_costs_apply(late, row, &cost);
        if (cost.source != SB_COST_UNPRICED || cost.note != note)
            return true;
    }
    return false;
}
