#include "ledger/tally.h"

struct tally *tally_new(struct db *db, const struct grouping *grouping, bool has_latency)
{
    struct tally *tally = g_new(struct tally, 1);

    *tally = (struct tally){*grouping, has_latency,
                            .groups = g_array_new(false, false, sizeof(uint32_t)),
                            .rows = g_array_new(false, false, sizeof(uint32_t)),
                            .histogram = has_latency ? histogram_new() : NULL};
    grouper_init(&tally->grouper, db, grouping);
    return tally;
}

struct tally *tally_new_sequel(struct db *db, const struct tally *tally)
{
    struct tally *sequel = tally_new(db, &tally->grouping, tally->has_latency);

    sequel->is_sequel = true;
    return sequel;
}

void tally_free(struct tally *tally)
{
    for (int timed = 0; timed < TIMED_KINDS; timed++) {
        for (size_t group = 0; tally->latencies[timed] && group < tally->room; group++)
            latency_clear(&tally->latencies[timed][group]);
        g_free(tally->latencies[timed]);
    }
    for (int sum = 0; sum < SUMS; sum++)
        g_free(tally->sums[sum]);
    grouper_clear(&tally->grouper);
    g_array_unref(tally->groups);
    g_array_unref(tally->rows);
    g_free(tally->histogram);
    g_free(tally);
}

/* Models have no tool calls and tools no model calls; runs have neither model nor tool. */
static bool takes_kind(const struct grouping *grouping, enum entry_kind kind)
{
    bool of_models = grouping_is_of_calls(grouping);
    bool of_tools = grouping_has(grouping, BY_TOOL);

    if (grouping_has(grouping, BY_COST_SOURCE) || grouping_has(grouping, BY_COST_NOTE))
        return kind == ENTRY_CALL;
    if (!of_models && !of_tools)
        return true;
    return kind == ENTRY_TOOL ? of_tools : kind != ENTRY_RUN && of_models;
}

static struct selection with_notes(struct tally *tally, struct packed notes, struct selection all)
{
    uint32_t *rows = (void *)g_array_set_size(tally->rows, (guint)all.count)->data;
    size_t count = 0;

    for (size_t i = 0; i < all.count && !packed_is_zero(notes); i++) {
        rows[count] = all.rows[i];
        count += packed_at(notes, all.rows[i]) != 0;
    }
    return (struct selection){all.kind, rows, count};
}

static void *grown(void *array, size_t size, size_t old_count, size_t count)
{
    if (!array)
        return NULL;
    char *bytes = g_realloc_n(array, count, size);

    memset(bytes + old_count * size, 0, (count - old_count) * size);
    return bytes;
}

static void make_room(struct tally *tally)
{
    size_t needed = tally_group_count(tally);
    size_t room = needed + needed / 4;

    if (needed <= tally->room)
        return;
    for (int sum = 0; sum < SUMS; sum++)
        tally->sums[sum] = grown(tally->sums[sum], sizeof(sb_total), tally->room, room);
    for (int timed = 0; timed < TIMED_KINDS; timed++)
        tally->latencies[timed] =
            grown(tally->latencies[timed], sizeof(struct latency), tally->room, room);
    tally->room = room;
}

static sb_total *sums_of(struct tally *tally, enum sum sum)
{
    if (!tally->sums[sum])
        tally->sums[sum] = g_new0(sb_total, tally->room);
    return tally->sums[sum];
}

static struct latency *latencies_of(struct tally *tally, enum timed timed)
{
    if (!tally->latencies[timed])
        tally->latencies[timed] = g_new0(struct latency, tally->room);
    return tally->latencies[timed];
}

/* The cells that are being added, and where they go. */
struct sorted {
    struct selection selection;
    const uint32_t *groups;
    bool is_one;
    bool is_all; /* Of their kind in the block. */
};

/* NULL for `rows` stands for all of them. Inlined, it makes a loop for each case. */
static inline void add_to_groups(sb_total *sums, struct packed column, const uint32_t *rows,
                                 const uint32_t *groups, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        sums[groups[i]] += packed_at(column, rows ? rows[i] : i);
}

static inline sb_total sum_of_rows(struct packed column, const uint32_t *rows, size_t count)
{
    sb_total total = (sb_total)column.least * count;
    size_t varying = column.width ? count : 0;

    column.least = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < varying; i++)
        total += packed_at(column, rows ? rows[i] : i);
    return total;
}

static void add_column(sb_total *sums, struct packed column, struct sorted sorted)
{
    const uint32_t *rows = sorted.selection.rows;
    size_t count = sorted.selection.count;

    if (sorted.is_one && sorted.is_all)
        sums[sorted.groups[0]] += sum_of_rows(column, NULL, count);
    else if (sorted.is_one)
        sums[sorted.groups[0]] += sum_of_rows(column, rows, count);
    else if (sorted.is_all)
        add_to_groups(sums, column, NULL, sorted.groups, count);
    else
        add_to_groups(sums, column, rows, sorted.groups, count);
}

/* A run's total repeats its calls, so it counts only for a run that has none in any block. */
static void add_own_totals(sb_total *sums, struct packed column, struct sorted sorted,
                           struct cursor *cursor)
{
    struct packed runs = cursor_cells(cursor, ENTRY_RUN)->columns[CELL_RUN];

    for (size_t i = 0; i < sorted.selection.count; i++) {
        size_t row = sorted.selection.rows[i];
        uint64_t value = packed_at(column, row);

        if (value && !links_run_has_calls(cursor, packed_at(runs, row)))
            sums[sorted.groups[sorted.is_one ? 0 : i]] += value;
    }
}

static void add_sums(struct tally *tally, struct cursor *cursor, struct sorted sorted)
{
    const struct block_table *cells = cursor_cells(cursor, sorted.selection.kind);

    for (int sum = 0; sum < SUMS; sum++) {
        struct packed column = cells->columns[CELL_SUMS + sum];

        if (packed_is_zero(column))
            continue;
        if (sum == SUM_STATED_COST || sum == SUM_BARE_RUNS)
            add_own_totals(sums_of(tally, sum), column, sorted, cursor);
        else
            add_column(sums_of(tally, sum), column, sorted);
    }
}

static void add_durations(struct tally *tally, struct cursor *cursor, struct sorted sorted)
{
    struct selection selection = sorted.selection;
    const struct block_table *cells = cursor_cells(cursor, selection.kind);
    struct packed firsts = cells->columns[CELL_FIRST_DURATION];
    struct packed counts = cells->columns[CELL_DURATIONS];
    const char *codes = packed_is_zero(counts) ? NULL : cursor_durations(cursor);
    enum timed timed = selection.kind == ENTRY_TOOL ? TIMED_TOOLS : TIMED_CALLS;

    if (!codes)
        return;
    struct latency *latencies = latencies_of(tally, timed);
    if (sorted.is_one && sorted.is_all) {
        size_t end = packed_at(firsts, cells->count - 1) + packed_at(counts, cells->count - 1);

        latency_add_many(&latencies[sorted.groups[0]], codes + firsts.least * sizeof(duration_code),
                         end - firsts.least);
        return;
    }
    for (size_t i = 0; i < selection.count; i++)
        latency_add(&latencies[sorted.groups[sorted.is_one ? 0 : i]],
                    codes + packed_at(firsts, selection.rows[i]) * sizeof(duration_code),
                    packed_at(counts, selection.rows[i]));
}

static void finish_latencies(struct tally *tally, uint32_t group)
{
    for (int timed = 0; timed < TIMED_KINDS; timed++) {
        if (tally->latencies[timed])
            latency_finish(&tally->latencies[timed][group], tally->histogram);
    }
}

/* So the next period uses the same memory again. */
static void finish_earlier_periods(struct tally *tally, int64_t period)
{
    for (; tally->finished < tally_group_count(tally); tally->finished++) {
        int64_t own = tally_period(tally, tally->finished);

        if (own == period)
            return;
        if (!tally->is_sequel || own != tally_period(tally, 0))
            finish_latencies(tally, tally->finished);
    }
}

void tally_add(struct tally *tally, struct cursor *cursor, struct selection selection,
               int64_t period)
{
    if (selection.count == 0 || !takes_kind(&tally->grouping, selection.kind))
        return;
    if (grouping_has(&tally->grouping, BY_COST_NOTE))
        selection =
            with_notes(tally, cursor_cells(cursor, ENTRY_CALL)->columns[CELL_NOTE], selection);
    if (selection.count == 0)
        return;
    finish_earlier_periods(tally, period);
    uint32_t *groups = (void *)g_array_set_size(tally->groups, (guint)selection.count)->data;
    struct sorted sorted = {selection, groups,
                            grouper_sort(&tally->grouper, cursor, selection, period, groups),
                            selection.count == cursor_cells(cursor, selection.kind)->count};

    make_room(tally);
    add_sums(tally, cursor, sorted);
    if (tally->has_latency)
        add_durations(tally, cursor, sorted);
}

void tally_merge(struct tally *tally, struct tally *sequel)
{
    uint32_t count = tally_group_count(sequel);
    uint32_t *groups = (void *)g_array_set_size(tally->groups, count)->data;

    for (uint32_t i = 0; i < count; i++)
        groups[i] = grouper_adopt(&tally->grouper, &sequel->grouper, i);
    make_room(tally);
    for (int sum = 0; sum < SUMS; sum++) {
        for (uint32_t i = 0; sequel->sums[sum] && i < count; i++)
            sums_of(tally, sum)[groups[i]] += sequel->sums[sum][i];
    }
    for (int timed = 0; timed < TIMED_KINDS; timed++) {
        for (uint32_t i = 0; sequel->latencies[timed] && i < count; i++)
            latency_merge(&latencies_of(tally, timed)[groups[i]], &sequel->latencies[timed][i]);
    }
}

void tally_add_to(const struct tally *tally, uint32_t group, struct cell *cell)
{
    for (int sum = 0; sum < SUMS; sum++)
        cell->sums[sum] += tally_sum(tally, group, sum);
}

struct cell tally_cell(struct tally *tally, uint32_t group)
{
    struct cell cell = {0};

    grouper_describe(&tally->grouper, tally_series(tally, group), &cell);
    cell.key.period = tally_period(tally, group);
    tally_add_to(tally, group, &cell);
    finish_latencies(tally, group);
    for (int timed = 0; timed < TIMED_KINDS; timed++) {
        for (int which = 0; tally->latencies[timed] && which < PERCENTILES; which++)
            cell.latency_us[timed][which] =
                latency_percentile(&tally->latencies[timed][group], which);
    }
    return cell;
}
