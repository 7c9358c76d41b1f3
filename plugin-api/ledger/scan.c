#include "ledger/scan.h"

#include "ledger/schema.h"

static const char select_entries[] =
    "SELECT ts_ns, kind, duration_us, failed, cost_picousd, cost_source, has_usage, total_tokens,"
    " input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, subject, agent, service,"
    " labels, agent_id FROM entry WHERE ts_ns >= ? AND ts_ns < ?";

enum column {
    TS,
    KIND,
    DURATION,
    FAILED,
    COST,
    COST_SOURCE,
    HAS_USAGE,
    TOTAL_TOKENS,
    INPUT,
    CACHE_READ,
    CACHE_WRITE,
    OUTPUT,
    SUBJECT,
    AGENT,
    SERVICE,
    LABELS,
    AGENT_ID,
};

static uint64_t amount(sqlite3_stmt *row, enum column column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static void read_call(sqlite3_stmt *row, sb_total sums[SUMS])
{
    uint64_t source = amount(row, COST_SOURCE);

    sums[SUM_CALLS] = 1;
    sums[SUM_COST] = amount(row, COST);
    if (amount(row, HAS_USAGE)) {
        sums[SUM_INPUT] = amount(row, INPUT);
        sums[SUM_CACHE_READ] = amount(row, CACHE_READ);
        sums[SUM_CACHE_WRITE] = amount(row, CACHE_WRITE);
        sums[SUM_OUTPUT] = amount(row, OUTPUT);
        sums[SUM_TOKENS] =
            sums[SUM_INPUT] + sums[SUM_CACHE_READ] + sums[SUM_CACHE_WRITE] + sums[SUM_OUTPUT];
    } else {
        sums[SUM_TOKENS] = amount(row, TOTAL_TOKENS);
    }
    sums[SUM_GUESSED] = source == SB_COST_GUESSED;
    sums[SUM_UNPRICED] = source == SB_COST_UNPRICED;
    sums[SUM_UNPRICED_TOKENS] = source == SB_COST_UNPRICED ? sums[SUM_TOKENS] : 0;
}

static void visit_entry(const struct scan *scan, sqlite3_stmt *row)
{
    int kind = sqlite3_column_int(row, KIND);
    int64_t duration_us = sqlite3_column_int64(row, DURATION);
    uint8_t packed[2];
    struct cell cell = {.key = {.agent = sqlite3_column_int64(row, AGENT),
                                .service = sqlite3_column_int64(row, SERVICE),
                                .labels = sqlite3_column_int64(row, LABELS),
                                .run = db_bytes(row, AGENT_ID)}};

    if (kind == ENTRY_TOOL)
        cell.key.tool = sqlite3_column_int64(row, SUBJECT);
    else
        cell.key.model = sqlite3_column_int64(row, SUBJECT);
    if (kind == ENTRY_CALL) {
        read_call(row, cell.sums);
    } else if (kind == ENTRY_TOOL) {
        cell.sums[SUM_TOOL_CALLS] = 1;
        cell.sums[SUM_TOOL_FAILURES] = amount(row, FAILED);
    } else if (kind == ENTRY_RUN) {
        cell.sums[SUM_RUNS] = 1;
        cell.sums[SUM_STATED_COST] = amount(row, COST);
    } else {
        cell.sums[SUM_FAILED_CALLS] = 1;
    }
    if (duration_us > 0 && (kind == ENTRY_CALL || kind == ENTRY_TOOL)) {
        duration_pack(duration_us, packed);
        cell.durations[kind == ENTRY_TOOL ? TIMED_TOOLS : TIMED_CALLS] =
            (struct durations){packed, sizeof packed};
    }
    scan->visit(&cell, scan->data);
}

int64_t scan_entries(const struct scan *scan, int64_t from_ns, int64_t to_ns, int64_t *budget)
{
    g_autoptr(sqlite3_stmt) row = db_query(scan->db, select_entries, from_ns, to_ns);

    for (int64_t last_ns = -1; from_ns < to_ns && db_step(scan->db, row); --*budget) {
        int64_t ts_ns = sqlite3_column_int64(row, TS);

        if (*budget <= 0 && last_ns >= 0 && ts_ns != last_ns)
            return ts_ns;
        last_ns = ts_ns;
        visit_entry(scan, row);
    }
    return to_ns;
}

static void visit_summary(const struct scan *scan, sb_str cells)
{
    struct cell cell = {0};

    while (cells.len > 0) {
        if (!cell_decode(&cells, &cell)) {
            db_fail(scan->db, SQLITE_CORRUPT, "a row of the table summary is damaged");
            return;
        }
        scan->visit(&cell, scan->data);
    }
}

void scan_span(const struct scan *scan, int64_t from_ns, int64_t to_ns)
{
    static const char select_summaries[] =
        "SELECT start_ns, end_ns, iif(?3 OR ?4 AND has_strays, cells_by_run, cells) FROM summary"
        " WHERE start_ns >= ?1 AND start_ns < ?2 AND end_ns <= ?2 ORDER BY start_ns";
    sqlite3_stmt *summary =
        db_query(scan->db, select_summaries, from_ns, to_ns, scan->detail == DETAIL_RUNS,
                 scan->detail == DETAIL_AGENTLESS_RUNS);
    int64_t unlimited = INT64_MAX;

    while (db_step(scan->db, summary)) {
        scan_entries(scan, from_ns, sqlite3_column_int64(summary, 0), &unlimited);
        visit_summary(scan, db_bytes(summary, 2));
        from_ns = sqlite3_column_int64(summary, 1);
    }
    scan_entries(scan, from_ns, to_ns, &unlimited);
}
