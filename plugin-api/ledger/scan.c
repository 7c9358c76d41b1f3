#include "ledger/scan.h"

#include "ledger/schema.h"

#define IN_SPAN " FROM entry WHERE ts_ns >= ? AND ts_ns < ?"

static const char *select_entries(const struct scan *scan)
{
    if (scan->detail == DETAIL_NOTES)
        return "SELECT " CALL_COLUMNS IN_SPAN " AND kind = 0 AND cost_source IN (0, 3)";
    if (scan->late && scan->late->prices)
        return "SELECT " CALL_COLUMNS IN_SPAN;
    return "SELECT " ENTRY_COLUMNS IN_SPAN;
}

static uint64_t amount(sqlite3_stmt *row, enum entry_column column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static struct entry_cost read_cost(const struct scan *scan, sqlite3_stmt *row)
{
    struct entry_cost cost = {sqlite3_column_int64(row, COLUMN_COST),
                              sqlite3_column_int64(row, COLUMN_COST_SOURCE)};

    if (!cost_is_doubtful(cost.source))
        return cost;
    cost.note = sqlite3_column_int64(row, COLUMN_PROBLEM);
    if (scan->late && (scan->late->prices || scan->detail == DETAIL_NOTES))
        late_costs_apply(scan->late, row, &cost);
    return cost;
}

static void read_call(const struct scan *scan, sqlite3_stmt *row, struct cell *cell)
{
    struct entry_cost cost = read_cost(scan, row);
    sb_total *sums = cell->sums;

    cell->key.note = cost.note;
    sums[SUM_CALLS] = 1;
    sums[SUM_COST] = (uint64_t)cost.picousd;
    if (amount(row, COLUMN_FLAGS) & ENTRY_HAS_USAGE) {
        sums[SUM_INPUT] = amount(row, COLUMN_INPUT);
        sums[SUM_CACHE_READ] = amount(row, COLUMN_CACHE_READ);
        sums[SUM_CACHE_WRITE] = amount(row, COLUMN_CACHE_WRITE);
        sums[SUM_OUTPUT] = amount(row, COLUMN_OUTPUT);
        sums[SUM_TOKENS] =
            sums[SUM_INPUT] + sums[SUM_CACHE_READ] + sums[SUM_CACHE_WRITE] + sums[SUM_OUTPUT];
    } else {
        sums[SUM_TOKENS] = amount(row, COLUMN_TOTAL_TOKENS);
    }
    sums[SUM_GUESSED] = cost.source == SB_COST_GUESSED;
    sums[SUM_UNPRICED] = cost.source == SB_COST_UNPRICED;
    sums[SUM_UNPRICED_TOKENS] = cost.source == SB_COST_UNPRICED ? sums[SUM_TOKENS] : 0;
}

static void visit_entry(const struct scan *scan, sqlite3_stmt *row)
{
    int kind = sqlite3_column_int(row, COLUMN_KIND);
    int64_t duration_us = sqlite3_column_int64(row, COLUMN_DURATION);
    uint8_t packed[2];
    struct cell cell = {.key = {.agent = sqlite3_column_int64(row, COLUMN_AGENT),
                                .service = sqlite3_column_int64(row, COLUMN_SERVICE),
                                .labels = sqlite3_column_int64(row, COLUMN_LABELS),
                                .run = db_bytes(row, COLUMN_AGENT_ID)}};

    if (kind == ENTRY_WITHDRAWN)
        return;
    if (kind == ENTRY_TOOL)
        cell.key.tool = sqlite3_column_int64(row, COLUMN_SUBJECT);
    else
        cell.key.model = sqlite3_column_int64(row, COLUMN_SUBJECT);
    if (kind == ENTRY_CALL) {
        read_call(scan, row, &cell);
    } else if (kind == ENTRY_TOOL) {
        cell.sums[SUM_TOOL_CALLS] = 1;
        cell.sums[SUM_TOOL_FAILURES] = amount(row, COLUMN_PROBLEM);
    } else if (kind == ENTRY_RUN) {
        cell.sums[SUM_RUNS] = 1;
        cell.sums[SUM_STATED_COST] = amount(row, COLUMN_COST);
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
    g_autoptr(sqlite3_stmt) row = db_query(scan->db, select_entries(scan), from_ns, to_ns);

    for (int64_t last_ns = -1; from_ns < to_ns && db_step(scan->db, row); --*budget) {
        int64_t ts_ns = sqlite3_column_int64(row, COLUMN_TS);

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

/* Whether the entries under a summary tell this scan more than its cells do. */
static bool is_behind(const struct scan *scan, int64_t start_ns, sb_str cells)
{
    struct cell cell;

    if (!scan->late)
        return false;
    if (late_costs_outdate(scan->late, start_ns))
        return true;
    while (scan->detail == DETAIL_NOTES && cells.len > 0 && cell_decode(&cells, &cell)) {
        if ((cell_is_doubtful(&cell) && !cell.key.note) ||
            (cell.sums[SUM_UNPRICED] && scan->late->prices))
            return true;
    }
    return false;
}

void scan_span(const struct scan *scan, int64_t from_ns, int64_t to_ns)
{
    static const char select_summaries[] =
        "SELECT start_ns, end_ns, iif(?3 OR ?4 AND lacks_agents, cells_by_run, cells) FROM summary"
        " WHERE start_ns >= ?1 AND start_ns < ?2 AND end_ns <= ?2 ORDER BY start_ns";
    sqlite3_stmt *summary =
        db_query(scan->db, select_summaries, from_ns, to_ns, scan->detail == DETAIL_RUNS,
                 scan->detail == DETAIL_AGENTLESS_RUNS);
    int64_t unlimited = INT64_MAX;

    while (db_step(scan->db, summary)) {
        int64_t start_ns = sqlite3_column_int64(summary, 0);
        sb_str cells = db_bytes(summary, 2);

        if (is_behind(scan, start_ns, cells))
            continue;
        scan_entries(scan, from_ns, start_ns, &unlimited);
        visit_summary(scan, cells);
        from_ns = sqlite3_column_int64(summary, 1);
    }
    scan_entries(scan, from_ns, to_ns, &unlimited);
}
