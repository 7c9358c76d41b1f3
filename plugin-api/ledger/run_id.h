/* What tells runs apart. These hashes are stored, and so are part of the file format. */
#ifndef LEDGER_RUN_ID_H
#define LEDGER_RUN_ID_H

#include <signalbus/base.h>

enum {
    RUN_HEAD_BYTES = 6
};

/* The service in which `id` names one run; 0 for all. Two services may each have a run "1", but
 * a random id names one run in whichever services it turns up, as in a distributed trace. */
int64_t run_scope(sb_str id, int64_t service);

uint64_t run_hash(sb_str id, int64_t scope);

/* What a block is marked with: for each of its runs the id, its start, and the id in the table
 * name of its parent's id. */
uint64_t run_mark_of_id(sb_str id);
uint64_t run_mark_of_head(sb_str id);
uint64_t run_mark_of_parent(int64_t parent);

#endif
