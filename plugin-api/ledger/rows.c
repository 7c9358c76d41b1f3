#include "ledger/rows.h"

#include "ledger/best.h"

/* A group, or all the groups of a series. */
struct ranked {
    sb_total spend;
    uint64_t calls;
    uint32_t series;
    uint32_t group;
};

static int compare_text(sb_str a, sb_str b)
{
    int order = a.len && b.len ? memcmp(a.ptr, b.ptr, MIN(a.len, b.len)) : 0;

    return order ? order : (a.len > b.len) - (a.len < b.len);
}

int rows_compare_keys(const struct breakdown *table, uint32_t first, uint32_t second)
{
    struct cell a;
    struct cell b;
    int order = 0;

    grouper_describe(&table->tally->grouper, first, &a);
    grouper_describe(&table->tally->grouper, second, &b);
    for (size_t place = 0; !order && place < table->grouping.count; place++) {
        if (table->grouping.by[place].dimension > BY_MONTH)
            order = compare_text(breakdown_key(table, &a, place), breakdown_key(table, &b, place));
    }
    return order;
}

static int dearest_first(const void *first, const void *second, void *table)
{
    const struct ranked *a = first;
    const struct ranked *b = second;

    if (a->spend != b->spend)
        return a->spend > b->spend ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return rows_compare_keys(table, a->series, b->series);
}

static int earliest_first(const void *first, const void *second)
{
    int64_t a = (*(struct cell *const *)first)->key.period;
    int64_t b = (*(struct cell *const *)second)->key.period;

    return (a > b) - (a < b);
}

static struct ranked rank_of(const struct tally *tally, uint32_t group)
{
    sb_total calls = tally_sum(tally, group, SUM_CALLS) + tally_sum(tally, group, SUM_TOOL_CALLS);

    return (struct ranked){tally_spend(tally, group), (uint64_t)calls, tally_series(tally, group),
                           group};
}

static bool is_asked(const struct question *question, const struct tally *tally, uint32_t group)
{
    return !question->only_unpriced || tally_sum(tally, group, SUM_UNPRICED);
}

/* By series: whether it is among the dearest. Free it. */
static bool *choose_series(struct breakdown *table, size_t limit)
{
    const struct tally *tally = table->tally;
    uint32_t count = grouper_series_count(&tally->grouper);
    g_autofree struct ranked *all = g_new0(struct ranked, count + 1);
    struct best best = best_new(sizeof *all, limit, dearest_first, table);
    bool *is_chosen = g_new0(bool, count + 1);

    for (uint32_t group = 0; group < tally_group_count(tally); group++) {
        struct ranked part = rank_of(tally, group);

        all[part.series].series = part.series;
        all[part.series].spend += part.spend;
        all[part.series].calls += part.calls;
    }
    for (uint32_t series = 0; series < count; series++)
        best_offer(&best, &all[series]);
    g_autoptr(GArray) chosen = best_finish(&best);
    for (guint i = 0; i < chosen->len; i++)
        is_chosen[g_array_index(chosen, struct ranked, i).series] = true;
    table->omitted = count - chosen->len;
    return is_chosen;
}

/* Adds the groups that have no row to the rest and, in a table with series, to rows for it. */
static void add_rest(struct breakdown *table, const struct question *question, const bool *has_row)
{
    const struct tally *tally = table->tally;
    guint first = table->cells->len;
    struct numbering periods;

    numbering_init(&periods);
    for (uint32_t group = 0; group < tally_group_count(tally); group++) {
        if (has_row[group] || !is_asked(question, tally, group))
            continue;
        tally_add_to(tally, group, &table->rest);
        if (!question->has_series)
            continue;
        int64_t period = tally_period(tally, group);
        guint index = first + numbering_get(&periods, 0, (uint64_t)period);
        if (index == table->cells->len)
            g_array_append_vals(table->cells, &(struct cell){{.period = period, true}}, 1);
        tally_add_to(tally, group, &g_array_index(table->cells, struct cell, index));
    }
    numbering_clear(&periods);
}

static GArray *choose_groups(struct breakdown *table, const struct question *question)
{
    const struct tally *tally = table->tally;
    g_autofree bool *series = question->has_series ? choose_series(table, question->limit) : NULL;
    struct best best =
        best_new(sizeof(struct ranked), series ? 0 : question->limit, dearest_first, table);

    for (uint32_t group = 0; group < tally_group_count(tally); group++) {
        struct ranked ranked = rank_of(tally, group);

        if (is_asked(question, tally, group) && (!series || series[ranked.series]))
            best_offer(&best, &ranked);
    }
    best_finish(&best);
    table->omitted += best.offered - best.items->len;
    return best.items;
}

void rows_choose(struct breakdown *table, const struct question *question)
{
    g_autoptr(GArray) chosen = choose_groups(table, question);
    g_autofree bool *has_row = g_new0(bool, tally_group_count(table->tally) + 1);

    g_array_set_size(table->cells, chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        uint32_t group = g_array_index(chosen, struct ranked, i).group;

        g_array_index(table->cells, struct cell, i) = tally_cell(table->tally, group);
        has_row[group] = true;
    }
    add_rest(table, question, has_row);
    for (guint i = 0; i < table->cells->len; i++)
        g_ptr_array_add(table->rows, &g_array_index(table->cells, struct cell, i));
    g_ptr_array_sort(table->rows, earliest_first); /* GLib's sort is stable. */
}
