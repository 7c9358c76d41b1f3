#include "ledger/block.h"

#include "ledger/hash.h"
#include "ledger/latency.h"
#include "ledger/marks.h"
#include "ledger/numbering.h"
#include "ledger/packed.h"
#include "ledger/run_id.h"

#include <signalbus/text.h>

struct timed_entry {
    uint32_t cell;
    duration_code code;
};

struct cells {
    GArray *rows;
    struct numbering by_hash;
    GArray *latest; /* By number in `by_hash`: the row that is being added to. */
    GArray *timed;
};

struct builder {
    const struct entry_test *test;
    struct cells cells[CELL_KINDS];
    struct numbering by_run;
    GArray *runs;
    GArray *ids;
    GString *id_text;
    bool has_unpriced;
};

static GArray *rows_new(size_t columns)
{
    return g_array_new(false, false, (guint)(columns * sizeof(uint64_t)));
}

static uint64_t *row_at(const GArray *rows, size_t columns, size_t index)
{
    return &g_array_index(rows, uint64_t, index * columns);
}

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
        id[ID_PARENT] = entry->parent ? (uint64_t)entry->parent : id[ID_PARENT];
    }
    run_merge(row_at(builder->runs, RUN_COLUMNS, number), told);
    id[ID_STARTED_NS] = MIN(id[ID_STARTED_NS], (uint64_t)(entry->ts_ns - lasted_ns));
    id[ID_LAST_NS] = (uint64_t)entry->ts_ns;
}

static bool can_take(const uint64_t *cell, const uint64_t *key, const uint64_t *sums)
{
    uint64_t all_bits = 0;

    for (int sum = 0; sum < SUMS; sum++)
        all_bits |= cell[CELL_SUMS + sum] | sums[sum];
    return all_bits <= INT64_MAX && memcmp(cell, key, CELL_KEYS * sizeof *key) == 0;
}

/* A key may have several cells, so a sum that might overflow simply starts another. */
static uint32_t find_cell(struct cells *cells, const uint64_t *key, const uint64_t *sums)
{
    uint32_t number = numbering_get(&cells->by_hash, 0, XXH3_64bits(key, CELL_KEYS * sizeof *key));
    bool is_new = number == cells->latest->len;

    if (is_new)
        g_array_append_val(cells->latest, number);
    uint32_t *latest = &g_array_index(cells->latest, uint32_t, number);
    if (is_new || !can_take(row_at(cells->rows, CELL_COLUMNS, *latest), key, sums)) {
        uint64_t empty[CELL_COLUMNS] = {0};

        *latest = cells->rows->len;
        g_array_append_vals(cells->rows, memcpy(empty, key, CELL_KEYS * sizeof *key), 1);
    }
    return *latest;
}

static void add_to_cell(struct cells *cells, uint32_t run, const struct scanned *entry)
{
    const int64_t key[CELL_KEYS] = {entry->subject,  entry->agent,  entry->service, entry->labels,
                                    entry->provider, entry->source, entry->note,    run};
    uint32_t index = find_cell(cells, (const uint64_t *)key, entry->sums);
    uint64_t *cell = row_at(cells->rows, CELL_COLUMNS, index);

    for (int sum = 0; sum < SUMS; sum++)
        cell[CELL_SUMS + sum] += entry->sums[sum];
    if (entry->duration_us > 0 && (entry->kind == ENTRY_CALL || entry->kind == ENTRY_TOOL)) {
        struct timed_entry timed = {index, duration_encode(entry->duration_us)};

        g_array_append_val(cells->timed, timed);
        cell[CELL_DURATIONS]++;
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
        add_to_cell(&builder->cells[entry->kind], run, entry);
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
static void write_durations(const struct cells *cells, GString *out)
{
    uint64_t end = out->len / sizeof(duration_code);

    for (guint i = 0; i < cells->rows->len; i++) {
        uint64_t *cell = row_at(cells->rows, CELL_COLUMNS, i);

        end += cell[CELL_DURATIONS];
        cell[CELL_FIRST_DURATION] = end;
    }
    g_string_set_size(out, end * sizeof(duration_code));
    for (guint i = 0; i < cells->timed->len; i++) {
        const struct timed_entry *timed = &g_array_index(cells->timed, struct timed_entry, i);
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

static void write_parts(const struct builder *builder, GString **parts)
{
    for (int part = 0; part < PARTS; part++)
        parts[part] = g_string_new(NULL);
    for (int kind = 0; kind < CELL_KINDS; kind++) {
        const struct cells *cells = &builder->cells[kind];

        complete_from_runs(cells->rows, builder->runs);
        write_durations(cells, parts[PART_DURATIONS]);
        write_table(parts[PART_CELLS], cells->rows, CELL_COLUMNS);
    }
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
    for (struct cells *cells = builder->cells; cells < builder->cells + CELL_KINDS; cells++) {
        cells->rows = rows_new(CELL_COLUMNS);
        cells->latest = g_array_new(false, false, sizeof(uint32_t));
        cells->timed = g_array_new(false, false, sizeof(struct timed_entry));
        numbering_init(&cells->by_hash);
    }
}

static void builder_clear(struct builder *builder)
{
    for (struct cells *cells = builder->cells; cells < builder->cells + CELL_KINDS; cells++) {
        g_array_unref(cells->rows);
        g_array_unref(cells->latest);
        g_array_unref(cells->timed);
        numbering_clear(&cells->by_hash);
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
    builder_clear(&builder);
    return block;
}

void block_clear(struct block *block)
{
    for (int part = 0; part < PARTS && block->parts[part]; part++)
        g_string_free(block->parts[part], true);
}
