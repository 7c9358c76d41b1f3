#include "ledger/adopt.h"

#include "ledger/schema.h"

/* OpenTelemetry's JavaScript SDK starts each span on a whole millisecond, so a
 * call can seem to stick out of its run by that much. */
#define ROUNDING_NS 1000000
/* More than any run's length, in microseconds. */
#define DISTANCE_STARTED_BEFORE (INT64_C(1) << 60)
/* How far outside the time of its run a call is looked for, since clocks differ. */
#define SLACK_NS INT64_C(60000000000)

/* Pairs of a run and an unclaimed call of one trace: the new entry, with each other
 * one that ends from ?4 to ?5. */
// clang-format off
#define SELECT_PAIRS(fresh, other, index) \
    "SELECT run.ts_ns, run.duration_us, run.agent, run.agent_id, run.span_id," \
    " run.details, call.ts_ns, call.key_low, call.key_high, call.duration_us," \
    " call.span_id, call.parent_span_id" \
    " FROM entry AS " fresh " CROSS JOIN entry AS " other " INDEXED BY " index " USING (trace_id)" \
    " WHERE (" fresh ".ts_ns, " fresh ".key_low, " fresh ".key_high) = (?1, ?2, ?3)" \
    " AND run.kind = 3 AND run.trace_id NOT NULL AND call.run_distance > 0" \
    " AND " other ".ts_ns BETWEEN ?4 AND ?5"
// clang-format on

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
    int64_t distance;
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

/* 0 if the call is surely the run's, and DISTANCE_NO_RUN if it is not. */
static int64_t distance_of(sqlite3_stmt *pair)
{
    sb_str adopted = db_bytes(pair, RUN_ADOPTED);
    sb_str run_span = db_bytes(pair, RUN_SPAN);
    int64_t run_us = sqlite3_column_int64(pair, RUN_DURATION);
    int64_t ended_earlier_ns =
        sqlite3_column_int64(pair, RUN_END) - sqlite3_column_int64(pair, CALL_END);

    if (is_listed(adopted, db_bytes(pair, CALL_SPAN)) ||
        (run_span.len && sb_str_equal(run_span, db_bytes(pair, CALL_PARENT))))
        return 0;
    if (adopted.len || ended_earlier_ns < -ROUNDING_NS ||
        ended_earlier_ns > run_us * 1000 + ROUNDING_NS)
        return DISTANCE_NO_RUN;
    int64_t call_us = sqlite3_column_int64(pair, CALL_DURATION);
    bool started_before = ended_earlier_ns + call_us * 1000 > run_us * 1000 + ROUNDING_NS;
    return 1 + run_us + (started_before ? DISTANCE_STARTED_BEFORE : 0);
}

/* The calls cannot change while the statement reads their index. */
static GArray *collect_claims(struct db *db, sqlite3_stmt *pair)
{
    GArray *claims = g_array_new(false, false, sizeof(struct claim));

    while (db_step(db, pair)) {
        struct claim claim = {.distance = distance_of(pair)};

        if (claim.distance == DISTANCE_NO_RUN)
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
    static const char grant[] = "UPDATE entry SET run_distance = ?4, agent = ?5, agent_id = ?6"
                                " WHERE ts_ns = ?1 AND key_low = ?2 AND key_high = ?3"
                                " AND (run_distance, agent_id) > (?4, ?6)";
    sqlite3_stmt *update = db_query(db, grant, claim->call[0], claim->call[1], claim->call[2],
                                    claim->distance, claim->agent);

    db_bind_text(update, 6,
                 (sb_str){g_bytes_get_data(claim->run_id, NULL), g_bytes_get_size(claim->run_id)});
    db_change(db, update);
}

/* Returns how many of the pairs were sure to belong together. */
static size_t settle_pairs(struct db *db, sqlite3_stmt *pairs)
{
    g_autoptr(GArray) claims = collect_claims(db, pairs);
    size_t sure = 0;

    for (guint i = 0; i < claims->len; i++) {
        const struct claim *claim = &g_array_index(claims, struct claim, i);

        grant_if_better(db, claim);
        g_bytes_unref(claim->run_id);
        sure += claim->distance == 0;
    }
    return sure;
}

static sqlite3_stmt *select_pairs(struct db *db, const char *sql, const struct ledger_entry *entry,
                                  int64_t before_ns, int64_t after_ns)
{
    int64_t ts_ns = entry->numbers[NUMBER_TS];

    return db_query(db, sql, ts_ns, entry->numbers[NUMBER_KEY_LOW], entry->numbers[NUMBER_KEY_HIGH],
                    ts_ns - before_ns, ts_ns + MIN(after_ns, INT64_MAX - ts_ns));
}

static size_t count_listed(sb_str json_array)
{
    size_t quotes = 0;

    for (size_t i = 0; i < json_array.len; i++)
        quotes += json_array.ptr[i] == '"';
    return quotes / 2;
}

static void find_calls(struct db *db, const struct ledger_entry *run)
{
    static const char pairs[] = SELECT_PAIRS("run", "call", "loose_call");
    int64_t length_ns = run->numbers[NUMBER_DURATION] * 1000;
    size_t found = settle_pairs(db, select_pairs(db, pairs, run, length_ns + SLACK_NS, SLACK_NS));

    if (found < count_listed(run->texts[TEXT_DETAILS]))
        settle_pairs(db, select_pairs(db, pairs, run, INT64_MAX, INT64_MAX));
}

/* Runs are indexed by the number of digits in their length, which tells how much
 * later than a call they can end. So a long trace is never searched whole. */
static void find_run(struct db *db, const struct ledger_entry *call)
{
    static const char pairs[] =
        SELECT_PAIRS("call", "run", "traced_run") " AND length(run.duration_us) = ?6";
    static const char next_digits[] =
        "SELECT length(duration_us) FROM entry INDEXED BY traced_run WHERE length(duration_us) > ?"
        " AND trace_id = ? AND kind = 3 AND trace_id NOT NULL ORDER BY 1";
    int64_t longest_ns = 1000;

    for (int64_t digits = 0;;) {
        sqlite3_stmt *next = db_query(db, next_digits, digits);

        db_bind_text(next, 2, call->texts[TEXT_TRACE_ID]);
        int64_t found = db_number(db, next, 0);
        if (found == 0)
            return;
        for (; digits < found; digits++)
            longest_ns = MIN(longest_ns, INT64_MAX / 100) * 10;
        sqlite3_stmt *runs = select_pairs(db, pairs, call, SLACK_NS, SLACK_NS + longest_ns);
        sqlite3_bind_int64(runs, 6, digits);
        settle_pairs(db, runs);
    }
}

void adopt_after_insert(struct db *db, const struct ledger_entry *entry)
{
    if (entry->numbers[NUMBER_RUN_DISTANCE] > 0)
        find_run(db, entry);
    else if (entry->numbers[NUMBER_KIND] == ENTRY_RUN && entry->texts[TEXT_TRACE_ID].len)
        find_calls(db, entry);
}
