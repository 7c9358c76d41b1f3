#include "ledger/scan.h"

#define IN_SPAN " FROM entry WHERE ts_ns >= ? AND ts_ns < ?"

static const char *select_entries(const struct scan *scan)
{
    if (scan->needs_all_columns)
        return "SELECT " ALL_COLUMNS IN_SPAN;
    return scan->late ? "SELECT " CALL_COLUMNS IN_SPAN : "SELECT " ENTRY_COLUMNS IN_SPAN;
}

static uint64_t amount(const struct scanned *entry, enum entry_column column)
{
    return (uint64_t)sqlite3_column_int64(entry->row, column);
}

/* Format 1 kept no notes. */
static int64_t stand_in_note(const struct scan *scan, const struct scanned *entry)
{
    sb_str note = sb_str_of(entry->sums[SUM_NO_USAGE] ? NOTE_NO_USAGE : NOTE_NOT_KEPT);

    return scan->may_add_names ? names_id(scan->names, note, entry->ts_ns)
                               : names_id_for_reading(scan->names, note);
}

static void read_cost(const struct scan *scan, struct scanned *entry, bool has_usage)
{
    struct entry_cost cost = {sqlite3_column_int64(entry->row, COLUMN_COST),
                              sqlite3_column_int64(entry->row, COLUMN_COST_SOURCE)};
    uint64_t *sums = entry->sums;

    if (cost_is_doubtful(cost.source))
        cost.note = sqlite3_column_int64(entry->row, COLUMN_PROBLEM);
    if (scan->late)
        late_costs_apply(scan->late, entry->row, &cost);
    entry->source = cost.source;
    sums[SUM_COST] = (uint64_t)cost.picousd;
    if (cost.source == SB_COST_GUESSED) {
        sums[SUM_GUESSED] = 1;
        sums[SUM_GUESSED_COST] = sums[SUM_COST];
    } else if (cost.source == SB_COST_UNPRICED) {
        sums[SUM_UNPRICED] = 1;
        sums[SUM_UNPRICED_TOKENS] = sums[SUM_TOKENS];
        sums[SUM_NO_USAGE] = !has_usage;
    }
    if (cost_is_doubtful(cost.source))
        entry->note = cost.note ? cost.note : stand_in_note(scan, entry);
}

static void read_call(const struct scan *scan, struct scanned *entry)
{
    uint64_t flags = amount(entry, COLUMN_FLAGS);
    bool has_usage = flags & ENTRY_HAS_USAGE;
    uint64_t *sums = entry->sums;

    if (flags & ENTRY_HAS_PARENT)
        entry->parent = sqlite3_column_int64(entry->row, COLUMN_PARENT_RUN);
    sums[SUM_CALLS] = 1;
    if (has_usage) {
        sums[SUM_INPUT] = amount(entry, COLUMN_INPUT);
        sums[SUM_CACHE_READ] = amount(entry, COLUMN_CACHE_READ);
        sums[SUM_CACHE_WRITE] = amount(entry, COLUMN_CACHE_WRITE);
        sums[SUM_OUTPUT] = amount(entry, COLUMN_OUTPUT);
        sums[SUM_TOKENS] =
            sums[SUM_INPUT] + sums[SUM_CACHE_READ] + sums[SUM_CACHE_WRITE] + sums[SUM_OUTPUT];
    } else {
        sums[SUM_TOKENS] = amount(entry, COLUMN_TOTAL_TOKENS);
    }
    read_cost(scan, entry, has_usage);
}

static void read_run(struct scanned *entry)
{
    entry->source = sqlite3_column_int64(entry->row, COLUMN_COST_SOURCE);
    entry->parent = sqlite3_column_int64(entry->row, COLUMN_PARENT_RUN);
    entry->sums[SUM_RUNS] = 1;
    entry->sums[SUM_STATED_COST] = amount(entry, COLUMN_COST);
    entry->sums[SUM_BARE_RUNS] = entry->sums[SUM_STATED_COST] > 0;
}

static void visit_entry(const struct scan *scan, sqlite3_stmt *row, int64_t ts_ns)
{
    struct scanned entry = {
        .row = row,
        .kind = sqlite3_column_int(row, COLUMN_KIND),
        .ts_ns = ts_ns,
        .duration_us = sqlite3_column_int64(row, COLUMN_DURATION),
        .subject = sqlite3_column_int64(row, COLUMN_SUBJECT),
        .agent = sqlite3_column_int64(row, COLUMN_AGENT),
        .service = sqlite3_column_int64(row, COLUMN_SERVICE),
        .labels = sqlite3_column_int64(row, COLUMN_LABELS),
        .provider = sqlite3_column_int64(row, COLUMN_PROVIDER),
        .run = db_bytes(row, COLUMN_AGENT_ID),
    };

    switch (entry.kind) {
    case ENTRY_CALL:
        read_call(scan, &entry);
        break;
    case ENTRY_FAILED_CALL:
        entry.sums[SUM_FAILED_CALLS] = 1;
        break;
    case ENTRY_TOOL:
        entry.sums[SUM_TOOL_CALLS] = 1;
        entry.sums[SUM_TOOL_FAILURES] = amount(&entry, COLUMN_PROBLEM);
        break;
    case ENTRY_RUN:
        read_run(&entry);
        break;
    default:
        return;
    }
    scan->visit(&entry, scan->data);
}

int64_t scan_some(const struct scan *scan, struct span span, int64_t *budget)
{
    g_autoptr(sqlite3_stmt) row =
        db_query(scan->db, select_entries(scan), span.from_ns, span.to_ns);

    for (int64_t last_ns = -1; db_step(scan->db, row); --*budget) {
        int64_t ts_ns = sqlite3_column_int64(row, COLUMN_TS);

        if (*budget <= 0 && last_ns >= 0 && ts_ns != last_ns)
            return ts_ns;
        last_ns = ts_ns;
        visit_entry(scan, row, ts_ns);
    }
    return span.to_ns;
}

void scan_all(const struct scan *scan, struct span span)
{
    int64_t unlimited = INT64_MAX;

    scan_some(scan, span, &unlimited);
}
