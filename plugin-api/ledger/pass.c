#include "ledger/pass.h"

#include "ledger/entry_event.h"

static GArray *numbers_new(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

static uint32_t *room_for(GArray *numbers, size_t count)
{
    return (void *)g_array_set_size(numbers, (guint)count)->data;
}

void pass_init(struct pass *pass, struct ledger_reader *reader, struct span span)
{
    pass_init_over(pass, reader, stretch_of(reader, span));
}

void pass_init_over(struct pass *pass, struct ledger_reader *reader, struct stretch *stretch)
{
    *pass = (struct pass){.all_rows = numbers_new()};
    cursor_init(&pass->cursor, reader, stretch);
    if (!reader->filter)
        return;
    pass_expect(pass, &reader->filter->reads);
    pass->groups = numbers_new();
    pass->event = entry_event_new(reader->names, &reader->filter->reads);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        grouper_init(&pass->groupers[kind], reader->db, &reader->filter->reads);
        pass->rows[kind] = numbers_new();
        pass->verdicts[kind] = g_byte_array_new();
    }
}

void pass_clear(struct pass *pass)
{
    cursor_clear(&pass->cursor);
    g_array_unref(pass->all_rows);
    if (!pass->event)
        return;
    g_array_unref(pass->groups);
    entry_event_free(pass->event);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        grouper_clear(&pass->groupers[kind]);
        g_array_unref(pass->rows[kind]);
        g_byte_array_unref(pass->verdicts[kind]);
    }
}

void pass_expect(struct pass *pass, const struct grouping *grouping)
{
    pass->needs_plain_cells |= grouping_has(grouping, BY_RUN);
    pass->reads_labels |= grouping_has(grouping, BY_LABEL);
}

static bool can_use_folded(struct pass *pass, size_t index)
{
    return pass->cursor.block->is_folded && !pass->needs_plain_cells &&
           !(pass->reads_labels && links_of(&pass->cursor)->is_relabelled[index]);
}

static bool entry_passes(const struct scanned *entry, size_t run, void *data)
{
    struct pass *pass = data;
    struct cursor *cursor = &pass->cursor;
    struct ledger_filter *filter = cursor->reader->filter;
    struct grouper *grouper = &pass->groupers[entry->kind];
    struct cell_key key = {entry->subject,  entry->subject, .service = entry->service,
                           entry->provider, entry->note,    .source = entry->source};

    /* Only an entry that was added behind the ledger's back is missing from its summary. */
    if (run >= cursor->block->runs)
        return false;
    if (grouping_has(&filter->reads, BY_AGENT))
        key.agent = grouper_agent(cursor, run, entry->agent);
    key.labels = grouper_labels(grouper, cursor, run, entry->labels);
    entry_event_of_key(pass->event, entry->kind, &key, grouper->labels);
    if (filter->reads_all_columns)
        entry_event_complete(pass->event, entry);
    return ledger_filter_matches(filter, entry_event_add_scanned(pass->event, entry));
}

/* Reading entries is slow, so the result is kept for later passes. */
static void filter_entries(struct pass *pass, size_t index)
{
    struct cursor *cursor = &pass->cursor;
    struct ledger_reader *reader = cursor->reader;
    struct scan scan = {reader->db, reader->names,
                        .needs_all_columns = reader->filter->reads_all_columns};
    GArray *filtered = cursor->stretch->filtered;
    int64_t unlimited = INT64_MAX;

    while (filtered->len <= index) {
        cursor_move(cursor, stretch_block(cursor->stretch, filtered->len));
        bool is_all_priced = !cursor->block->parts[PART_CELLS] && !cursor->block->has_unpriced;

        scan.late = is_all_priced ? NULL : reader->late;
        struct block block = block_build(scan, cursor->block->span,
                                         &(struct entry_test){entry_passes, pass}, &unlimited);
        g_array_append_val(filtered, block);
    }
    cursor_move(cursor, &g_array_index(filtered, struct block, index));
}

static void judge_new_groups(struct pass *pass, enum entry_kind kind)
{
    const struct grouper *grouper = &pass->groupers[kind];
    GByteArray *verdicts = pass->verdicts[kind];

    while (verdicts->len < grouper->groups.count) {
        struct cell cell;

        grouper_describe(grouper, grouper->groups.pairs[verdicts->len].parent, &cell);
        const sb_event *event = entry_event_of_key(pass->event, kind, &cell.key, grouper->labels);
        uint8_t verdict = ledger_filter_matches(pass->cursor.reader->filter, event);
        g_byte_array_append(verdicts, &verdict, 1);
    }
}

/* The filter runs once for each different set of the values that it reads. */
static struct selection filter_cells(struct pass *pass, struct selection all)
{
    uint32_t *groups = room_for(pass->groups, all.count);
    uint32_t *rows = room_for(pass->rows[all.kind], all.count);
    bool is_one = grouper_sort(&pass->groupers[all.kind], &pass->cursor, all, 0, groups);
    size_t count = 0;

    judge_new_groups(pass, all.kind);
    const uint8_t *verdicts = pass->verdicts[all.kind]->data;
    if (is_one)
        return (struct selection){all.kind, all.rows, verdicts[groups[0]] ? all.count : 0};
    for (uint32_t row = 0; row < all.count; row++) {
        rows[count] = row;
        count += verdicts[groups[row]];
    }
    return (struct selection){all.kind, rows, count};
}

bool pass_seek(struct pass *pass, size_t index)
{
    struct cursor *cursor = &pass->cursor;
    const struct ledger_filter *filter = cursor->reader->filter;

    if (!cursor_seek(cursor, index))
        return false;
    if (filter && filter->reads_entries)
        filter_entries(pass, index);
    cursor->is_folded = can_use_folded(pass, index);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        for (uint32_t row = pass->all_rows->len; row < cursor_cells(cursor, kind)->count; row++)
            g_array_append_val(pass->all_rows, row);
    }
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        struct selection all = {kind, (void *)pass->all_rows->data, cursor->cells[kind].count};

        pass->selections[kind] =
            filter && !filter->reads_entries && all.count ? filter_cells(pass, all) : all;
    }
    return true;
}
