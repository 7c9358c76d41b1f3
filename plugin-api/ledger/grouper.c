#include "ledger/grouper.h"

enum {
    ID_CHUNK = 16 << 10
};

struct latest_group {
    int64_t period;
    uint32_t number;
};

void grouper_init(struct grouper *grouper, struct db *db, const struct grouping *grouping)
{
    *grouper = (struct grouper){
        .latest = g_array_new(false, false, sizeof(struct latest_group)),
        .labels = labels_new(db, grouping),
        .runs = g_array_new(false, false, sizeof(struct grouped_run)),
        .run_ids = g_string_chunk_new(ID_CHUNK),
    };
    for (enum dimension dimension = BY_MODEL; dimension < DIMENSIONS; dimension++) {
        if (!grouping_has(grouping, dimension))
            continue;
        grouper->dimensions[grouper->level_count] = dimension;
        numbering_init(&grouper->levels[grouper->level_count++]);
    }
    numbering_init(&grouper->groups);
    numbering_init(&grouper->by_run);
}

void grouper_clear(struct grouper *grouper)
{
    for (size_t level = 0; level < grouper->level_count; level++)
        numbering_clear(&grouper->levels[level]);
    numbering_clear(&grouper->groups);
    numbering_clear(&grouper->by_run);
    g_array_unref(grouper->latest);
    g_array_unref(grouper->runs);
    g_string_chunk_free(grouper->run_ids);
    labels_free(grouper->labels);
}

int64_t grouper_agent(struct cursor *cursor, size_t run, int64_t own)
{
    return own ? own : (int64_t)links_run_fact(cursor, run, RUN_AGENT);
}

int64_t grouper_labels(struct grouper *grouper, struct cursor *cursor, size_t run, int64_t own)
{
    struct labels *labels = grouper->labels;
    int64_t reduced = labels_reduce(labels, own);

    if (!labels_lack_any(labels, reduced))
        return reduced;
    int64_t inherited = (int64_t)links_run_fact(cursor, run, RUN_LABELS);
    return inherited ? labels_inherit(labels, reduced, inherited) : reduced;
}

static void start_run(struct grouper *grouper, struct cursor *cursor, size_t run)
{
    sb_str id = cursor_run_id(cursor, run);
    uint64_t facts[RUN_COLUMNS];

    links_read_run(cursor, run, facts);
    id.ptr = id.len ? g_string_chunk_insert_len(grouper->run_ids, id.ptr, (gssize)id.len) : NULL;
    struct grouped_run added = {id,
                                (int64_t)packed_at(cursor->ids.columns[ID_SCOPE], run),
                                {(int64_t)facts[RUN_AGENT], (int64_t)facts[RUN_SERVICE], INT64_MAX,
                                 .has_ended = facts[RUN_FLAGS] & RUN_HAS_ENDED}};
    g_array_append_val(grouper->runs, added);
}

static uint32_t number_run(struct grouper *grouper, struct cursor *cursor, size_t run)
{
    const struct packed *ids = cursor_ids(cursor)->columns;
    uint64_t hash = packed_at(cursor_runs(cursor)->columns[RUN_HASH], run);
    uint32_t number = numbering_get(&grouper->by_run, 0, hash);

    if (number == grouper->runs->len)
        start_run(grouper, cursor, run);
    struct run_outline *outline = &g_array_index(grouper->runs, struct grouped_run, number).outline;
    outline->started_ns = MIN(outline->started_ns, (int64_t)packed_at(ids[ID_STARTED_NS], run));
    outline->last_ns = MAX(outline->last_ns, (int64_t)packed_at(ids[ID_LAST_NS], run));
    return number;
}

static struct packed column_for(const struct block_table *cells, enum entry_kind kind,
                                enum dimension dimension)
{
    static const enum cell_column columns[DIMENSIONS] = {
        [BY_MODEL] = CELL_SUBJECT,     [BY_TOOL] = CELL_SUBJECT,       [BY_AGENT] = CELL_AGENT,
        [BY_RUN] = CELL_RUN,           [BY_SERVICE] = CELL_SERVICE,    [BY_LABEL] = CELL_LABELS,
        [BY_PROVIDER] = CELL_PROVIDER, [BY_COST_SOURCE] = CELL_SOURCE, [BY_COST_NOTE] = CELL_NOTE,
    };
    struct packed column = cells->columns[columns[dimension]];
    bool is_other_subject = dimension == (kind == ENTRY_TOOL ? BY_MODEL : BY_TOOL);

    return is_other_subject ? (struct packed){column.bytes} : column;
}

/* Whether a cell's value may depend on its run. */
static bool needs_run(enum dimension dimension, struct packed column)
{
    return dimension == BY_RUN || dimension == BY_LABEL ||
           (dimension == BY_AGENT && column.least == 0);
}

static uint64_t value_with_run(struct grouper *grouper, struct cursor *cursor,
                               enum dimension dimension, size_t run, int64_t own)
{
    if (dimension == BY_RUN)
        return number_run(grouper, cursor, run);
    return (uint64_t)(dimension == BY_AGENT ? grouper_agent(cursor, run, own)
                                            : grouper_labels(grouper, cursor, run, own));
}

/* Most cells of a run have the same value of their own, so its last answer is kept. */
struct run_answer {
    uint64_t own;
    uint64_t value;
    bool is_known;
};

static void sort_through_runs(struct grouper *grouper, struct cursor *cursor,
                              struct selection selection, size_t level, uint32_t *groups)
{
    enum dimension dimension = grouper->dimensions[level];
    const struct block_table *cells = cursor_cells(cursor, selection.kind);
    struct packed column = column_for(cells, selection.kind, dimension);
    struct packed runs = cells->columns[CELL_RUN];
    g_autofree struct run_answer *answers = g_new0(struct run_answer, cursor->block->runs);

    for (size_t i = 0; i < selection.count; i++) {
        size_t run = packed_at(runs, selection.rows[i]);
        uint64_t own = packed_at(column, selection.rows[i]);
        struct run_answer *answer = &answers[run];

        if (!answer->is_known || answer->own != own)
            *answer = (struct run_answer){
                own, value_with_run(grouper, cursor, dimension, run, (int64_t)own), true};
        groups[i] = numbering_get(&grouper->levels[level], groups[i], answer->value);
    }
}

/* Takes `groups` from the numbers of the level before to those of this one. */
static bool sort_level(struct grouper *grouper, struct cursor *cursor, struct selection selection,
                       size_t level, uint32_t *groups, bool is_one)
{
    enum dimension dimension = grouper->dimensions[level];
    const struct block_table *cells = cursor_cells(cursor, selection.kind);
    struct packed column = column_for(cells, selection.kind, dimension);
    struct numbering *numbers = &grouper->levels[level];
    bool is_through_run = needs_run(dimension, column);
    uint32_t first = groups[0];

    if (is_one && column.width == 0 && !is_through_run) {
        groups[0] = numbering_get(numbers, first, column.least);
        return true;
    }
    for (size_t i = 0; is_one && i < selection.count; i++)
        groups[i] = first;
    if (is_through_run) {
        sort_through_runs(grouper, cursor, selection, level, groups);
        return false;
    }
    for (size_t i = 0; i < selection.count; i++)
        groups[i] = numbering_get(numbers, groups[i], packed_at(column, selection.rows[i]));
    return false;
}

static void sort_by_period(struct grouper *grouper, int64_t period, uint32_t *groups, size_t count)
{
    const struct latest_group none = {INT64_MIN, NO_NUMBER};
    size_t levels = grouper->level_count;

    while (grouper->latest->len < (levels ? grouper->levels[levels - 1].count : 1))
        g_array_append_val(grouper->latest, none);
    struct latest_group *by_series = (void *)grouper->latest->data;
    for (size_t i = 0; i < count; i++) {
        struct latest_group *latest = &by_series[groups[i]];

        if (latest->period != period)
            *latest = (struct latest_group){
                period, numbering_get(&grouper->groups, groups[i], (uint64_t)period)};
        groups[i] = latest->number;
    }
}

bool grouper_sort(struct grouper *grouper, struct cursor *cursor, struct selection selection,
                  int64_t period, uint32_t *groups)
{
    bool is_one = true;

    groups[0] = 0;
    for (size_t level = 0; level < grouper->level_count; level++)
        is_one = sort_level(grouper, cursor, selection, level, groups, is_one);
    sort_by_period(grouper, period, groups, is_one ? 1 : selection.count);
    return is_one;
}

uint32_t grouper_adopt(struct grouper *grouper, const struct grouper *other, uint32_t group)
{
    const struct numbered *last = &other->groups.pairs[group];
    uint64_t values[DIMENSIONS] = {0};
    uint32_t series = last->parent;
    uint32_t number = 0;

    for (size_t level = grouper->level_count; level-- > 0;) {
        values[level] = other->levels[level].pairs[series].value;
        series = other->levels[level].pairs[series].parent;
    }
    for (size_t level = 0; level < grouper->level_count; level++) {
        uint64_t value = values[level];

        if (grouper->dimensions[level] == BY_LABEL)
            value = (uint64_t)labels_adopt(grouper->labels, other->labels, (int64_t)value);
        number = numbering_get(&grouper->levels[level], number, value);
    }
    sort_by_period(grouper, (int64_t)last->value, &number, 1);
    return number;
}

static void describe_run(const struct grouped_run *run, struct cell *cell)
{
    cell->key.run = run->id;
    cell->run = run->outline;
    if (!cell->key.service)
        cell->key.service = run->scope;
}

void grouper_describe(const struct grouper *grouper, uint32_t series, struct cell *cell)
{
    struct cell_key *key = &cell->key;
    int64_t *const fields[DIMENSIONS] = {
        [BY_MODEL] = &key->model,       [BY_TOOL] = &key->tool,
        [BY_AGENT] = &key->agent,       [BY_SERVICE] = &key->service,
        [BY_PROVIDER] = &key->provider, [BY_COST_SOURCE] = &key->source,
        [BY_LABEL] = &key->labels,      [BY_COST_NOTE] = &key->note,
    };

    *key = (struct cell_key){0};
    for (size_t level = grouper->level_count; level-- > 0;) {
        const struct numbered *pair = &grouper->levels[level].pairs[series];

        if (grouper->dimensions[level] == BY_RUN)
            describe_run(&g_array_index(grouper->runs, struct grouped_run, pair->value), cell);
        else
            *fields[grouper->dimensions[level]] = (int64_t)pair->value;
        series = pair->parent;
    }
}
