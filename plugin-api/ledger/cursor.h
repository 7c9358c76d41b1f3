/* Reads blocks one after another, and of each only the parts that are asked for. What it gives
 * lives until it moves. After a failure, tables have no rows. */
#ifndef LEDGER_CURSOR_H
#define LEDGER_CURSOR_H

#include "ledger/marks.h"
#include "ledger/packed.h"
#include "ledger/stretch.h"

struct block_table {
    size_t count;
    struct packed columns[CELL_COLUMNS];
};

struct cursor {
    struct ledger_reader *reader;
    struct stretch *stretch;
    const struct block *block;
    GString *parts[PARTS];
    unsigned loaded; /* A bit for each part. */
    struct block_table cells[CELL_KINDS];
    bool is_folded; /* Which cells it gives. Set it right after a move. */
    struct block_table shares[CELL_KINDS];
    struct block_table runs;
    struct block_table ids;
    const char *id_text;
};

void cursor_init(struct cursor *cursor, struct ledger_reader *reader, struct stretch *stretch);
void cursor_clear(struct cursor *cursor);

void cursor_move(struct cursor *cursor, const struct block *block);

/* Moves to a block of the stretch. False past the last, and once the reader has failed. */
bool cursor_seek(struct cursor *cursor, size_t index);

const struct block_table *cursor_cells(struct cursor *cursor, enum entry_kind kind);
const struct block_table *cursor_shares(struct cursor *cursor, enum entry_kind kind);
const struct block_table *cursor_runs(struct cursor *cursor);
const struct block_table *cursor_ids(struct cursor *cursor);

/* NULL after a failure. */
const char *cursor_durations(struct cursor *cursor);
struct marks cursor_marks(struct cursor *cursor);

/* Of a row of cursor_ids(). */
sb_str cursor_run_id(const struct cursor *cursor, size_t run);

/* A row of cursor_runs(), as this block alone has it. */
void cursor_read_run(const struct cursor *cursor, size_t run, uint64_t facts[RUN_COLUMNS]);

#endif
