#include "adopt.h"

#include "schema.h"

/* Durations are rounded to microseconds. */
#define ROUNDING_NS 2000
/* More than any run's length, in microseconds. */
#define MISFIT_STARTED_BEFORE (INT64_C(1) << 60)
/* How long after the end of its run a call may end, and yet be found by its span. */
#define LATEST_END_NS INT64_C(600000000000)

/* Pairs of a run and a loose call of one trace. The first of the two tables is the new entry. */
#define SELECT_PAIRS(new, other, index, condition)                                                 \
    "SELECT run.ts_ns, run.duration_us, run.agent, run.agent_id, run.span_id,"                     \
    " run.adopted_span_ids, call.ts_ns, call.key_low, call.key_high, call.duration_us,"            \
    " call.span_id, call.parent_span_id"                                                           \
    " FROM entry AS " new " CROSS JOIN entry AS " other " INDEXED BY " index " USING (trace_id)"   \
                          " WHERE (" new ".ts_ns, " new ".key_low, " new ".key_high) = (?1, ?2, "  \
                                                                         "?3)"                     \
                                                                         " AND run.kind = 3 AND "  \
                                                                         "run.trace_id NOT NULL "  \
                                                                         "AND call.misfit > 0 "    \
                                                                         "AND " condition

enum column {
    RUN_END,
    RUN_DURATION,
    RUN_AGENT,
    RUN_ID,
    RUN_SPAN,
    RUN_ADOPTED,
    CALL_END,
    CALL_KEY_LOW,
    CALL_KEY_HIGH,
    CALL_DURATION,
    CALL_SPAN,
    CALL_PARENT,
};

/* A run's claim to a call. */
struct claim {
    int64_t call[3]; /* Its primary key. */
    int64_t misfit;
    int64_t agent;
    GBytes *run_id;
};

static bool is_listed(sb_str json_array, sb_str span)
{
    if (!json_array.len || !span.len)
        return false;
    g_autofree char *quoted = g_strdup_printf("\"%.*s\"", (int)span.len, span.ptr);
    return memmem(json_array.ptr, json_array.len, quoted, strlen(quoted)) != NULL;
}

/* 0 if the call is surely the run's, and MISFIT_NO_RUN if it is not. */
static int64_t misfit_of(sqlite3_stmt *pair)
{
    sb_str adopted = db_bytes(pair, RUN_ADOPTED);
    sb_str run_span = db_bytes(pair, RUN_SPAN);
    int64_t run_us = sqlite3_column_int64(pair, RUN_DURATION);
    int64_t ended_earlier_ns =
        sqlite3_column_int64(pair, RUN_END) - sqlite3_column_int64(pair, CALL_END);

    if (is_listed(adopted, db_bytes(pair, CALL_SPAN)) ||
        (run_span.len && sb_str_equal(run_span, db_bytes(pair, CALL_PARENT))))
        return 0;
    if (adopted.len || ended_earlier_ns < 0 || ended_earlier_ns > run_us * 1000 + ROUNDING_NS)
        return MISFIT_NO_RUN;
    int64_t call_us = sqlite3_column_int64(pair, CALL_DURATION);
    bool started_before = ended_earlier_ns + call_us * 1000 > run_us * 1000 + ROUNDING_NS;
    return 1 + run_us + (started_before ? MISFIT_STARTED_BEFORE : 0);
}

/* The calls cannot change while the statement reads their index. */
static GArray *collect_claims(struct db *db, sqlite3_stmt *pair)
{
    GArray *claims = g_array_new(false, false, sizeof(struct claim));

    while (db_step(db, pair)) {
        struct claim claim = {.misfit = misfit_of(pair)};

        if (claim.misfit == MISFIT_NO_RUN)
            continue;
        sb_str run_id = db_bytes(pair, RUN_ID);
        for (int i = 0; i < 3; i++)
            claim.call[i] = sqlite3_column_int64(pair, CALL_END + i);
        claim.agent = sqlite3_column_int64(pair, RUN_AGENT);
        claim.run_id = g_bytes_new(run_id.ptr, run_id.len);
        g_array_append_val(claims, claim);
    }
    return claims;
}

/* Of two runs that fit equally, the one with the lesser id wins. */
static void grant_if_better(struct db *db, const struct claim *claim)
{
    static const char grant[] = "UPDATE entry SET misfit = ?4, agent = ?5, agent_id = ?6"
                                " WHERE ts_ns = ?1 AND key_low = ?2 AND key_high = ?3"
                                " AND (misfit, agent_id) > (?4, ?6)";
    sqlite3_stmt *update = db_query(db, grant, claim->call[0], claim->call[1], claim->call[2],
                                    claim->misfit, claim->agent);

    db_bind_text(update, 6,
                 (sb_str){g_bytes_get_data(claim->run_id, NULL), g_bytes_get_size(claim->run_id)});
    db_change(db, update);
}

void adopt_after_insert(struct db *db, const struct entry *entry)
{
    static const char for_run[] =
        SELECT_PAIRS("run", "call", "loose_call", "call.ts_ns <= run.ts_ns + ?4");
    static const char for_call[] =
        SELECT_PAIRS("call", "run", "traced_run", "run.ts_ns >= call.ts_ns - ?4");
    const int64_t *numbers = entry->numbers;
    bool is_traced_run = numbers[NUMBER_KIND] == ENTRY_RUN && entry->texts[TEXT_TRACE_ID].len;

    if (!is_traced_run && numbers[NUMBER_MISFIT] == 0)
        return;
    g_autoptr(GArray) claims = collect_claims(
        db, db_query(db, is_traced_run ? for_run : for_call, numbers[NUMBER_TS],
                     numbers[NUMBER_KEY_LOW], numbers[NUMBER_KEY_HIGH], LATEST_END_NS));
    for (guint i = 0; i < claims->len; i++) {
        grant_if_better(db, &g_array_index(claims, struct claim, i));
        g_bytes_unref(g_array_index(claims, struct claim, i).run_id);
    }
}
