/* Finds the dearest runs in one pass, with no memory for the others, and then adds them up. */
#ifndef LEDGER_DEAREST_H
#define LEDGER_DEAREST_H

#include "ledger/pass.h"
#include "ledger/tally.h"

struct dearest;

/* A `limit` of 0 keeps all. Entries without a run's id are in no run. */
struct dearest *dearest_new(size_t limit, bool only_open);
void dearest_free(struct dearest *dearest);

/* These two are as for a tally. */
struct dearest *dearest_new_sequel(const struct dearest *dearest);
void dearest_merge(struct dearest *dearest, const struct dearest *sequel);

/* Takes the block at `index`, where the pass is. */
void dearest_add(struct dearest *dearest, struct pass *pass, size_t index);

/* Reads the blocks of the chosen runs again, and adds their cells to `tally`. Frees `dearest`, and
 * returns how many other runs there were. */
size_t dearest_finish(struct dearest *dearest, struct pass *pass, struct tally *tally);

#endif
