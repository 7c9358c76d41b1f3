#include "ledger/cursor.h"

#include "ledger/summary.h"

#include <signalbus/text.h>

void cursor_init(struct cursor *cursor, struct ledger_reader *reader, struct stretch *stretch)
{
    *cursor = (struct cursor){reader, stretch};
    for (int part = 0; part < PARTS; part++)
        cursor->parts[part] = g_string_new(NULL);
}

void cursor_clear(struct cursor *cursor)
{
    for (int part = 0; part < PARTS; part++)
        g_string_free(cursor->parts[part], true);
}

void cursor_move(struct cursor *cursor, const struct block *block)
{
    cursor->block = block;
    cursor->loaded = 0;
    cursor->is_folded = false;
}

bool cursor_seek(struct cursor *cursor, size_t index)
{
    if (index >= cursor->stretch->blocks->len || !ledger_goes_on(cursor->reader))
        return false;
    cursor_move(cursor, stretch_block(cursor->stretch, index));
    return true;
}

/* False if it was loaded before. A part that cannot be read is zeros, and so empty tables. */
static bool load(struct cursor *cursor, enum block_part part)
{
    if (cursor->loaded & 1U << part)
        return false;
    const GString *built = cursor->block->parts[part];
    GString *bytes = g_string_truncate(cursor->parts[part], 0);

    cursor->loaded |= 1U << part;
    if (built)
        sb_text_add(bytes, built->str, built->len);
    else
        summary_read(cursor->reader->db, cursor->block, part, bytes);
    memset(sb_text_reserve(bytes, PACKED_SLACK + CELL_KINDS), 0, PACKED_SLACK + CELL_KINDS);
    return true;
}

static void load_kinds(struct cursor *cursor, enum block_part part, struct block_table *tables,
                       size_t columns)
{
    if (!load(cursor, part))
        return;
    const char *at = cursor->parts[part]->str;

    for (int kind = 0; kind < CELL_KINDS; kind++)
        tables[kind].count = packed_read(&at, tables[kind].columns, columns);
}

const struct block_table *cursor_cells(struct cursor *cursor, enum entry_kind kind)
{
    load_kinds(cursor, cursor->is_folded ? PART_FOLDED : PART_CELLS, cursor->cells, CELL_COLUMNS);
    return &cursor->cells[kind];
}

const struct block_table *cursor_shares(struct cursor *cursor, enum entry_kind kind)
{
    load_kinds(cursor, PART_SHARES, cursor->shares, SHARE_COLUMNS);
    return &cursor->shares[kind];
}

const struct block_table *cursor_runs(struct cursor *cursor)
{
    if (load(cursor, PART_RUNS)) {
        const char *at = cursor->parts[PART_RUNS]->str;

        cursor->runs.count = packed_read(&at, cursor->runs.columns, RUN_COLUMNS);
    }
    return &cursor->runs;
}

const struct block_table *cursor_ids(struct cursor *cursor)
{
    if (load(cursor, PART_IDS)) {
        cursor->id_text = cursor->parts[PART_IDS]->str;
        cursor->ids.count = packed_read(&cursor->id_text, cursor->ids.columns, ID_COLUMNS);
    }
    return &cursor->ids;
}

const char *cursor_durations(struct cursor *cursor)
{
    load(cursor, PART_DURATIONS);
    return ledger_has_failed(cursor->reader) ? NULL : cursor->parts[PART_DURATIONS]->str;
}

struct marks cursor_marks(struct cursor *cursor)
{
    const GString *bytes = cursor->parts[PART_MARKS];

    load(cursor, PART_MARKS);
    return (struct marks){(void *)bytes->str, bytes->len / sizeof(uint64_t)};
}

sb_str cursor_run_id(const struct cursor *cursor, size_t run)
{
    const struct packed *columns = cursor->ids.columns;

    return (sb_str){cursor->id_text + packed_at(columns[ID_START], run),
                    packed_at(columns[ID_LENGTH], run)};
}

void cursor_read_run(const struct cursor *cursor, size_t run, uint64_t facts[RUN_COLUMNS])
{
    for (int column = 0; column < RUN_COLUMNS; column++)
        facts[column] = packed_at(cursor->runs.columns[column], run);
}
