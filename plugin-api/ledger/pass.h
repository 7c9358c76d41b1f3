/* One walk through the blocks of a span, with the reader's filter applied. */
#ifndef LEDGER_PASS_H
#define LEDGER_PASS_H

#include "ledger/grouper.h"

struct pass {
    struct cursor cursor;
    struct selection selections[CELL_KINDS]; /* The cells of the cursor's block that count. */

    bool needs_plain_cells;
    bool reads_labels;

    GArray *all_rows;
    GArray *rows[CELL_KINDS];
    GArray *groups;
    struct grouper groupers[CELL_KINDS]; /* By what the filter reads. */
    GByteArray *verdicts[CELL_KINDS];    /* By group. */
    struct entry_event *event;
};

void pass_init(struct pass *pass, struct ledger_reader *reader, struct span span);
void pass_init_over(struct pass *pass, struct ledger_reader *reader, struct stretch *stretch);
void pass_clear(struct pass *pass);

/* Says what the cells of later blocks will be sorted by. */
void pass_expect(struct pass *pass, const struct grouping *grouping);

/* As cursor_seek(). */
bool pass_seek(struct pass *pass, size_t index);

#endif
