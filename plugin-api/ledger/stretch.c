#include "ledger/stretch.h"

#include "ledger/links.h"

enum {
    QUARTER_S = 900
};

static GArray *blocks_new(void)
{
    GArray *blocks = g_array_new(false, false, sizeof(struct block));

    g_array_set_clear_func(blocks, (GDestroyNotify)block_clear);
    return blocks;
}

static void add_block(struct stretch *stretch, struct block block)
{
    g_array_append_val(stretch->blocks, block);
    stretch->runs += block.runs;
}

/* As in all zones since 1972. */
static bool keeps_to_quarters(GTimeZone *zone, int64_t ts_ns)
{
    int interval =
        g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, ts_ns / QUARTER_NS * QUARTER_S);

    return g_time_zone_get_offset(zone, interval) % QUARTER_S == 0;
}

static int64_t latest_end(GTimeZone *zone, int64_t ts_ns)
{
    int64_t start_ns = ts_ns - ts_ns % QUARTER_NS;
    int64_t end_ns = start_ns + MIN(QUARTER_NS, INT64_MAX - start_ns);

    return keeps_to_quarters(zone, ts_ns) ? end_ns
                                          : MIN(end_ns, period_at(zone, UNIT_HOUR, ts_ns).to_ns);
}

static void add_entries(struct ledger_reader *reader, struct stretch *stretch, struct span gap)
{
    struct scan scan = {reader->db, reader->names, .late = reader->late};
    int64_t unlimited = INT64_MAX;

    while (gap.from_ns < gap.to_ns && ledger_goes_on(reader)) {
        int64_t next_ns = ledger_next_time(reader, gap.from_ns);

        if (next_ns >= gap.to_ns)
            return;
        struct span span = {next_ns, MIN(gap.to_ns, latest_end(reader->zone, next_ns))};
        struct block block = block_build(scan, span, NULL, &unlimited);

        add_block(stretch, block);
        gap.from_ns = block.span.to_ns;
    }
}

static bool is_usable(const struct ledger_reader *reader, const struct block *summary)
{
    if (!keeps_to_quarters(reader->zone, summary->span.from_ns))
        return false;
    return !summary->has_unpriced || !reader->late ||
           !late_costs_change(reader->late, summary->span);
}

static void add_blocks(struct ledger_reader *reader, struct stretch *stretch)
{
    static const char summaries[] =
        "SELECT start_ns, end_ns, runs, has_unpriced, is_folded FROM summary"
        " WHERE start_ns >= ?1 AND start_ns < ?2 AND end_ns <= ?2 ORDER BY start_ns";
    struct span rest = stretch->span;
    g_autoptr(sqlite3_stmt) row = db_query(reader->db, summaries, rest.from_ns, rest.to_ns);

    while (ledger_goes_on(reader) && db_step(reader->db, row)) {
        struct block summary = {{sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)},
                                (size_t)sqlite3_column_int64(row, 2),
                                sqlite3_column_int(row, 3),
                                sqlite3_column_int(row, 4)};

        if (!is_usable(reader, &summary))
            continue;
        add_entries(reader, stretch, (struct span){rest.from_ns, summary.span.from_ns});
        add_block(stretch, summary);
        rest.from_ns = summary.span.to_ns;
    }
    add_entries(reader, stretch, rest);
}

struct stretch *stretch_of(struct ledger_reader *reader, struct span span)
{
    for (guint i = 0; i < reader->stretches->len; i++) {
        struct stretch *known = reader->stretches->pdata[i];

        if (known->span.from_ns == span.from_ns && known->span.to_ns == span.to_ns)
            return known;
    }
    struct stretch *stretch = g_new(struct stretch, 1);
    *stretch = (struct stretch){span, blocks_new(), .filtered = blocks_new()};
    add_blocks(reader, stretch);
    g_ptr_array_add(reader->stretches, stretch);
    return stretch;
}

void stretch_free(struct stretch *stretch)
{
    g_array_unref(stretch->blocks);
    g_array_unref(stretch->filtered);
    g_clear_pointer(&stretch->links, links_free);
    g_free(stretch);
}
