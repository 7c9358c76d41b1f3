#include "ledger/block.h"

#include "ledger/fold.h"
#include "ledger/latency.h"
#include "ledger/marks.h"
#include "ledger/packed.h"
#include "ledger/run_id.h"

#include <signalbus/text.h>

struct timed_entry {
    uint32_t cell;
    duration_code code;
};

struct builder {
    const struct entry_test *test;
    struct cells cells[CELL_KINDS];
    GArray *timed[CELL_KINDS];
    struct numbering by_run;
    GArray *runs;
    GArray *ids;
    GString *id_text;
    bool has_unpriced;
};

void run_merge(uint64_t *run, const uint64_t *later)
{
    if (!run[RUN_AGENT])
        run[RUN_AGENT] = later[RUN_AGENT];
    if (!run[RUN_LABELS])
        run[RUN_LABELS] = later[RUN_LABELS];
    if (later[RUN_SERVICE] && (!run[RUN_SERVICE] || later[RUN_FLAGS] & RUN_HAS_ENDED))
        run[RUN_SERVICE] = later[RUN_SERVICE];
    run[RUN_FLAGS] |= later[RUN_FLAGS];
}

static uint32_t find_run(struct builder *builder, const struct scanned *entry)
{
    int64_t scope = run_scope(entry->run, entry->service);
    uint64_t hash = run_hash(entry->run, scope);
    uint32_t number = numbering_get(&builder->by_run, 0, hash);

    if (number == builder->runs->len) {
        const uint64_t run[RUN_COLUMNS] = {hash};
        const uint64_t id[ID_COLUMNS] = {builder->id_text->len, entry->run.len,
                                         (uint64_t)scope, [ID_STARTED_NS] = INT64_MAX};

        g_array_append_vals(builder->runs, run, 1);
        g_array_append_vals(builder->ids, id, 1);
        sb_text_add(builder->id_text, entry->run.ptr, entry->run.len);
    }
    return number;
}

static void add_to_run(struct builder *builder, uint32_t number, const struct scanned *entry)
{
    uint64_t *id = row_at(builder->ids, ID_COLUMNS, number);
    uint64_t told[RUN_COLUMNS] = {[RUN_SERVICE] = (uint64_t)entry->service};
    int64_t lasted_ns = MIN(entry->duration_us, entry->ts_ns / 1000) * 1000;

    if (entry->run.len) {
        told[RUN_AGENT] = (uint64_t)entry->agent;
        told[RUN_FLAGS] = RUN_HAS_ID;
    }
    if (entry->kind == ENTRY_CALL)
        told[RUN_FLAGS] |= RUN_HAS_CALLS;
    if (entry->kind == ENTRY_RUN && entry->run.len) {
        told[RUN_LABELS] = (uint64_t)entry->labels;
        told[RUN_FLAGS] |= RUN_HAS_ENDED;
    }
    if (entry->parent && entry->run.len)
        id[ID_PARENT] = (uint64_t)entry->parent;
    run_merge(row_at(builder->runs, RUN_COLUMNS, number), told);
    id[ID_STARTED_NS] = MIN(id[ID_STARTED_NS], (uint64_t)(entry->ts_ns - lasted_ns));
    id[ID_LAST_NS] = (uint64_t)entry->ts_ns;
}

static void add_to_cell(struct builder *builder, uint32_t run, const struct scanned *entry)
{
    struct cells *cells = &builder->cells[entry->kind];
    const int64_t key[CELL_KEYS] = {entry->subject,  entry->agent,  entry->service, entry->labels,
                                    entry->provider, entry->source, entry->note,    run};
    uint32_t index = cells_add(cells, (const uint64_t *)key, entry->sums);

    if (entry->duration_us > 0 && (entry->kind == ENTRY_CALL || entry->kind == ENTRY_TOOL)) {
        struct timed_entry timed = {index, duration_encode(entry->duration_us)};

        g_array_append_val(builder->timed[entry->kind], timed);
        cells_row(cells, index)[CELL_DURATIONS]++;
    }
}

static void add_entry(const struct scanned *entry, void *data)
{
    struct builder *builder = data;
    const struct entry_test *test = builder->test;
    uint32_t run = find_run(builder, entry);

    add_to_run(builder, run, entry);
    builder->has_unpriced |= entry->sums[SUM_UNPRICED] > 0;
    if (!test || test->passes(entry, run, test->data))
        add_to_cell(builder, run, entry);
}

static void complete_from_runs(const GArray *cells, const GArray *runs)
{
    for (guint i = 0; i < cells->len; i++) {
        uint64_t *cell = row_at(cells, CELL_COLUMNS, i);
        const uint64_t *run = row_at(runs, RUN_COLUMNS, cell[CELL_RUN]);

        if (!cell[CELL_AGENT])
            cell[CELL_AGENT] = run[RUN_AGENT];
        if (run[RUN_FLAGS] & RUN_HAS_CALLS) {
            cell[CELL_SUMS + SUM_STATED_COST] = 0;
            cell[CELL_SUMS + SUM_BARE_RUNS] = 0;
        }
    }
}

/* Each cell's place counts down from its end while it is filled. */
static void write_durations(const struct cells *cells, const GArray *entries, GString *out)
{
    uint64_t end = out->len / sizeof(duration_code);

    for (guint i = 0; i < cells->rows->len; i++) {
        uint64_t *cell = row_at(cells->rows, CELL_COLUMNS, i);

        end += cell[CELL_DURATIONS];
        cell[CELL_FIRST_DURATION] = end;
    }
    g_string_set_size(out, end * sizeof(duration_code));
    for (guint i = 0; i < entries->len; i++) {
        const struct timed_entry *timed = &g_array_index(entries, struct timed_entry, i);
        uint64_t place = --row_at(cells->rows, CELL_COLUMNS, timed->cell)[CELL_FIRST_DURATION];

        memcpy(out->str + place * sizeof timed->code, &timed->code, sizeof timed->code);
    }
}

static void write_marks(const struct builder *builder, GString *out)
{
    struct marks marks = marks_new(2 * (size_t)builder->ids->len);

    for (guint i = 0; i < builder->ids->len; i++) {
        const uint64_t *row = row_at(builder->ids, ID_COLUMNS, i);
        sb_str id = {builder->id_text->str + row[ID_START], row[ID_LENGTH]};

        marks_add(marks, run_mark_of_id(id));
        marks_add(marks, run_mark_of_head(id));
        if (row[ID_PARENT])
            marks_add(marks, run_mark_of_parent((int64_t)row[ID_PARENT]));
    }
    sb_text_add(out, marks.words, marks.count * sizeof *marks.words);
    g_free(marks.words);
}

static void write_table(GString *out, const GArray *rows, size_t columns)
{
    packed_write(out, (const void *)rows->data, rows->len, columns);
}

/* False unless it saves a third of the cells. Clear the folds in any case. */
static bool fold_all(const struct builder *builder, struct fold *folds)
{
    g_autofree uint32_t *stand_ins = fold_stand_ins(builder->runs);
    size_t plain = 0;
    size_t folded = 0;

    for (int kind = 0; kind < CELL_KINDS; kind++) {
        fold_init(&folds[kind], &builder->cells[kind], stand_ins);
        plain += folds[kind].count;
        folded += folds[kind].folded.rows->len;
    }
    return 3 * folded < 2 * plain;
}

/* Then the durations of a folded cell lie together too. */
static void sort_as_folded(struct cells *cells, GArray *entries, const struct fold *fold)
{
    fold_sort(fold, cells);
    for (guint i = 0; i < entries->len; i++) {
        struct timed_entry *timed = &g_array_index(entries, struct timed_entry, i);

        timed->cell = fold->places[timed->cell];
    }
}

static void write_cells(struct builder *builder, GString **parts)
{
    struct fold folds[CELL_KINDS];
    bool has_ends = builder->cells[ENTRY_RUN].rows->len > 0;
    bool is_folded = has_ends && fold_all(builder, folds);

    for (int kind = 0; kind < CELL_KINDS; kind++) {
        struct cells *cells = &builder->cells[kind];

        if (is_folded)
            sort_as_folded(cells, builder->timed[kind], &folds[kind]);
        write_durations(cells, builder->timed[kind], parts[PART_DURATIONS]);
        write_table(parts[PART_CELLS], cells->rows, CELL_COLUMNS);
        if (is_folded)
            fold_write(&folds[kind], cells, kind, parts);
        if (has_ends)
            fold_clear(&folds[kind]);
    }
}

static void write_parts(struct builder *builder, GString **parts)
{
    for (int part = 0; part < PARTS; part++)
        parts[part] = g_string_new(NULL);
    for (int kind = 0; kind < CELL_KINDS; kind++)
        complete_from_runs(builder->cells[kind].rows, builder->runs);
    write_cells(builder, parts);
    write_table(parts[PART_RUNS], builder->runs, RUN_COLUMNS);
    write_table(parts[PART_IDS], builder->ids, ID_COLUMNS);
    sb_text_add(parts[PART_IDS], builder->id_text->str, builder->id_text->len);
    write_marks(builder, parts[PART_MARKS]);
}

static void builder_init(struct builder *builder, const struct entry_test *test)
{
    *builder = (struct builder){test, .runs = rows_new(RUN_COLUMNS), .ids = rows_new(ID_COLUMNS),
                                .id_text = g_string_new(NULL)};
    numbering_init(&builder->by_run);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        cells_init(&builder->cells[kind]);
        builder->timed[kind] = g_array_new(false, false, sizeof(struct timed_entry));
    }
}

static void builder_clear(struct builder *builder)
{
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        cells_clear(&builder->cells[kind]);
        g_array_unref(builder->timed[kind]);
    }
    numbering_clear(&builder->by_run);
    g_array_unref(builder->runs);
    g_array_unref(builder->ids);
    g_string_free(builder->id_text, true);
}

struct block block_build(struct scan scan, struct span span, const struct entry_test *test,
                         int64_t *budget)
{
    struct builder builder;
    int64_t room = ENTRIES_PER_BLOCK;

    builder_init(&builder, test);
    scan.visit = add_entry;
    scan.data = &builder;
    span.to_ns = scan_some(&scan, span, &room);
    *budget -= ENTRIES_PER_BLOCK - room;

    struct block block = {span, builder.runs->len, builder.has_unpriced};
    write_parts(&builder, block.parts);
    block.is_folded = block.parts[PART_FOLDED]->len > 0;
    builder_clear(&builder);
    return block;
}

void block_clear(struct block *block)
{
    for (int part = 0; part < PARTS && block->parts[part]; part++)
        g_string_free(block->parts[part], true);
}
