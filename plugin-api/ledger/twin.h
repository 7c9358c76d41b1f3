/* A twin is a second reader, for another thread. Its transaction starts later and may see other
 * entries, so it reads only summaries and names. */
#ifndef LEDGER_TWIN_H
#define LEDGER_TWIN_H

#include "ledger/reader.h"

/* NULL unless it sees the same summaries in `span` as `reader`, and can apply its filter. */
struct ledger_reader *twin_begin(const struct ledger_reader *reader, struct span span);

void twin_end(struct ledger_reader *twin);

#endif
