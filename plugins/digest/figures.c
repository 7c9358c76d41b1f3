#include "figures.h"

#include "ledger/schema.h"

enum {
    RATE_DAYS = 7, /* A whole week, so that a quiet Sunday does not set the rate. */
};

static sb_total size_of(const struct named_change *change)
{
    return MAX(change->now, change->before) - MIN(change->now, change->before);
}

static int largest_first(const void *first, const void *second)
{
    return (size_of(first) < size_of(second)) - (size_of(first) > size_of(second));
}

static void clear_change(void *change)
{
    g_free(((struct named_change *)change)->name);
}

static char *copy_name(sb_str name)
{
    return name.len > 0 ? g_strndup(name.ptr, name.len) : NULL;
}

static void read_changes(struct figures *figures, struct ledger_reader *reader, struct by by,
                         size_t most)
{
    struct span earlier =
        period_at(figures->zone, figures->unit, MAX(figures->span.from_ns - 1, 0));
    struct comparison *comparison =
        comparison_read(reader, earlier, (struct grouping){{by}, 1}, most);
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct named_change));

    figures->total = comparison->total;
    for (size_t i = 0; i < comparison->rows->len; i++) {
        const struct change *row = comparison_row(comparison, i);
        struct named_change change = {by.name, NULL, cell_spend(&row->before),
                                      cell_spend(&row->now)};

        if (change.now == change.before)
            continue;
        change.name = copy_name(breakdown_key(comparison->table, &row->now, 0));
        g_array_append_val(changes, change);
    }
    g_array_sort(changes, largest_first);
    g_array_append_vals(figures->changes, changes->data, changes->len);
    comparison_free(comparison);
}

static void read_unpriced_models(struct figures *figures, struct ledger_reader *reader)
{
    struct breakdown *table = breakdown_read(reader, grouping_of("model"), 0);

    for (size_t i = 0; i < table->rows->len; i++) {
        const struct cell *row = breakdown_row(table, i);
        sb_str name = breakdown_key(table, row, 0);

        if (row->sums[SUM_UNPRICED] && name.len > 0)
            g_ptr_array_add(figures->unpriced_models, copy_name(name));
    }
    breakdown_free(table);
}

static bool read_period(struct figures *figures, struct db *db, const struct scope *scope,
                        GError **error)
{
    struct ledger_reader *reader = ledger_begin(db, figures->zone, figures->span);

    for (size_t i = 0; i < scope->by.count; i++)
        read_changes(figures, reader, scope->by.by[i], scope->most_changes);
    if (figures->total.now.sums[SUM_UNPRICED])
        read_unpriced_models(figures, reader);
    return ledger_end(reader, error);
}

/* Between two midnights, whatever the clocks did meanwhile. */
static int64_t count_days(int64_t from_ns, int64_t to_ns)
{
    return (to_ns - from_ns + NS_PER_DAY / 2) / NS_PER_DAY;
}

/* The days up to the period's end, from the ledger's first at the earliest. */
static struct span span_of_rate(const struct figures *figures, const struct ledger_reader *reader)
{
    int64_t to_ns = figures->span.to_ns;
    int64_t noon_ns = to_ns - RATE_DAYS * NS_PER_DAY + NS_PER_DAY / 2;
    int64_t first_ns = MIN(ledger_first_time(reader), to_ns - 1);

    return (struct span){period_at(figures->zone, UNIT_DAY, MAX(noon_ns, first_ns)).from_ns, to_ns};
}

static bool read_month(struct figures *figures, struct db *db, GError **error)
{
    struct span month = period_at(figures->zone, UNIT_MONTH, figures->span.to_ns - 1);
    struct span so_far = {month.from_ns, figures->span.to_ns};
    struct ledger_reader *reader = ledger_begin(db, figures->zone, so_far);
    struct span recent = span_of_rate(figures, reader);
    struct comparison *both = comparison_read(reader, recent, (struct grouping){0}, 0);
    sb_total recent_cost = cell_spend(&both->total.before);
    sb_total days_left = (sb_total)count_days(so_far.to_ns, month.to_ns);

    figures->month = month;
    figures->month_cost = cell_spend(&both->total.now);
    figures->rate_days = MAX(count_days(recent.from_ns, recent.to_ns), 1);
    figures->daily_rate = recent_cost / (sb_total)figures->rate_days;
    figures->month_end =
        figures->month_cost + recent_cost * days_left / (sb_total)figures->rate_days;
    comparison_free(both);
    return ledger_end(reader, error);
}

bool figures_read(struct figures *figures, const struct scope *scope, GError **error)
{
    figures->changes = g_array_new(false, false, sizeof(struct named_change));
    g_array_set_clear_func(figures->changes, clear_change);
    figures->unpriced_models = g_ptr_array_new_with_free_func(g_free);
    struct db *db = schema_open(scope->file, error);
    if (!db)
        return false;
    bool ok = read_period(figures, db, scope, error) && read_month(figures, db, error);
    db_close(db);
    return ok;
}

void figures_clear(struct figures *figures)
{
    g_array_unref(figures->changes);
    g_ptr_array_unref(figures->unpriced_models);
}
