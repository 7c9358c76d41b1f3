#include "ledger/comparison.h"

#include "ledger/best.h"
#include "ledger/rows.h"
#include "ledger/sweep.h"

/* The two spans are added up as two periods of one table. */
enum side {
    SIDE_BEFORE,
    SIDE_NOW,
};

struct ranked_change {
    __int128 change; /* Positive in the direction of the total's. */
    uint32_t series;
};

static bool starts_period(GTimeZone *zone, enum unit unit, int64_t ts_ns)
{
    return period_at(zone, unit, ts_ns).from_ns == ts_ns;
}

/* Goes back by as many periods as the span touches. One that it has only begun is cut alike. */
static struct span periods_before(GTimeZone *zone, enum unit unit, struct span span)
{
    struct span before = {span.from_ns, span.from_ns};
    struct span last = period_at(zone, unit, span.to_ns - 1);

    for (int64_t at_ns = span.from_ns; at_ns < span.to_ns && before.from_ns > 0;
         at_ns = period_at(zone, unit, at_ns).to_ns)
        before.from_ns = period_at(zone, unit, before.from_ns - 1).from_ns;
    if (span.to_ns < last.to_ns && span.from_ns > 0) {
        int64_t start_ns = period_at(zone, unit, span.from_ns - 1).from_ns;

        before.to_ns = MIN(before.to_ns, start_ns + (span.to_ns - last.from_ns));
    }
    return before;
}

struct span comparison_span_before(GTimeZone *zone, struct span span)
{
    bool is_in_days = starts_period(zone, UNIT_DAY, span.to_ns);
    bool is_over_a_day = span.to_ns > period_at(zone, UNIT_DAY, span.from_ns).to_ns;

    if (starts_period(zone, UNIT_MONTH, span.from_ns) &&
        (starts_period(zone, UNIT_MONTH, span.to_ns) || (!is_in_days && is_over_a_day)))
        return periods_before(zone, UNIT_MONTH, span);
    if (starts_period(zone, UNIT_DAY, span.from_ns))
        return periods_before(zone, UNIT_DAY, span);
    return (struct span){span.from_ns - (span.to_ns - span.from_ns), span.from_ns};
}

static void add_side(struct breakdown *table, struct tally *total, struct span span, enum side side)
{
    struct sweep_job jobs[] = {{table->tally, .period = {side}}, {total, .period = {side}}};
    struct pass pass;

    pass_init(&pass, table->reader, span);
    sweep(&pass, jobs, G_N_ELEMENTS(jobs));
    pass_clear(&pass);
}

static void add_series(struct change *change, const struct tally *tally, uint32_t series)
{
    uint32_t before = numbering_find(&tally->grouper.groups, series, SIDE_BEFORE);
    uint32_t now = numbering_find(&tally->grouper.groups, series, SIDE_NOW);

    if (before != NO_NUMBER)
        tally_add_to(tally, before, &change->before);
    if (now != NO_NUMBER)
        tally_add_to(tally, now, &change->now);
}

static struct change change_of(const struct tally *tally, uint32_t series)
{
    struct change change = {0};

    add_series(&change, tally, series);
    return change;
}

static int compare_changes(__int128 a, __int128 b, const void *table, uint32_t first,
                           uint32_t second)
{
    if (a != b)
        return a > b ? -1 : 1;
    return rows_compare_keys(table, first, second);
}

static int largest_first(const void *first, const void *second, void *table)
{
    const struct ranked_change *a = first;
    const struct ranked_change *b = second;

    return compare_changes(ABS(a->change), ABS(b->change), table, a->series, b->series);
}

static int most_telling_first(const void *first, const void *second, void *table)
{
    const struct ranked_change *a = first;
    const struct ranked_change *b = second;

    return compare_changes(a->change, b->change, table, a->series, b->series);
}

static GArray *choose_series(const struct comparison *comparison, size_t limit)
{
    struct breakdown *table = comparison->table;
    struct best best = best_new(sizeof(struct ranked_change), limit, largest_first, table);
    int direction = change_in_spend(&comparison->total) < 0 ? -1 : 1;

    for (uint32_t series = 0; series < grouper_series_count(&table->tally->grouper); series++) {
        struct change change = change_of(table->tally, series);

        best_offer(&best, &(struct ranked_change){change_in_spend(&change) * direction, series});
    }
    g_array_sort_with_data(best_finish(&best), most_telling_first, table);
    return best.items;
}

static void make_rows(struct comparison *comparison, size_t limit)
{
    const struct tally *tally = comparison->table->tally;
    uint32_t count = grouper_series_count(&tally->grouper);
    g_autoptr(GArray) chosen = choose_series(comparison, limit);
    g_autofree bool *has_row = g_new0(bool, count + 1);

    g_array_set_size(comparison->rows, chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        uint32_t series = g_array_index(chosen, struct ranked_change, i).series;
        struct change *row = &g_array_index(comparison->rows, struct change, i);

        *row = change_of(tally, series);
        grouper_describe(&tally->grouper, series, &row->before);
        grouper_describe(&tally->grouper, series, &row->now);
        g_ptr_array_add(comparison->table->rows, &row->now);
        has_row[series] = true;
    }
    for (uint32_t series = 0; series < count; series++) {
        if (!has_row[series])
            add_series(&comparison->rest, tally, series);
    }
    comparison->omitted = count - chosen->len;
    comparison->table->omitted = comparison->omitted;
    comparison->table->rest = comparison->rest.now;
}

struct comparison *comparison_read(struct ledger_reader *reader, struct span earlier,
                                   struct grouping grouping, size_t limit)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    struct tally *total = tally_new(reader->db, &(struct grouping){0}, false);

    *comparison = (struct comparison){earlier, breakdown_new(reader, &(struct question){grouping}),
                                      g_array_new(false, false, sizeof(struct change))};
    add_side(comparison->table, total, earlier, SIDE_BEFORE);
    add_side(comparison->table, total, reader->span, SIDE_NOW);
    comparison->total = change_of(total, 0);
    tally_free(total);
    make_rows(comparison, limit);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    breakdown_free(comparison->table);
    g_array_unref(comparison->rows);
    g_free(comparison);
}
