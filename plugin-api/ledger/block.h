/* A block sums up the entries of a span within one quarter of an hour, by run and by all that a
 * table can be grouped by. It is in parts, so that a query reads only those that it needs.
 * A summary is a stored block. These lists are part of the file format. */
#ifndef LEDGER_BLOCK_H
#define LEDGER_BLOCK_H

#include "ledger/scan.h"

enum block_part {
    PART_CELLS,     /* For each kind of entry, a packed table of enum cell_column. */
    PART_DURATIONS, /* Of duration_code, cell by cell. */
    PART_RUNS,      /* A packed table of enum run_column. */
    PART_IDS,       /* A packed table of enum id_column with the same rows, and the ids' text. */
    PART_MARKS,     /* See run_id.h. */
    PART_FOLDED,    /* As PART_CELLS, but see fold.h. It and the next may be empty. */
    PART_SHARES,    /* For each kind of entry, a packed table of enum share_column. */
    PARTS
};

enum {
    CELL_KINDS = ENTRY_RUN + 1,
    ENTRIES_PER_BLOCK = 32768, /* And any more that have the same time as the last. */
};

enum cell_column {
    CELL_SUBJECT,
    CELL_AGENT, /* Its own or, failing that, the first that its run has in this block. */
    CELL_SERVICE,
    CELL_LABELS,
    CELL_PROVIDER,
    CELL_SOURCE,
    CELL_NOTE,
    CELL_RUN, /* A row of PART_RUNS. */
    CELL_KEYS,
    CELL_FIRST_DURATION = CELL_KEYS,
    CELL_DURATIONS,
    CELL_SUMS,                           /* A run's own total is 0 if it has calls in this block. */
    CELL_FIRST_SHARE = CELL_SUMS + SUMS, /* These two are 0 unless it is folded. */
    CELL_SHARES,
    CELL_COLUMNS
};

/* What ranking runs needs of the plain cells that went into a folded one. */
enum share_column {
    SHARE_RUN,
    SHARE_SPEND,
    SHARE_COLUMNS
};

static inline enum cell_column spend_column(enum entry_kind kind)
{
    return CELL_SUMS + (kind == ENTRY_RUN ? SUM_STATED_COST : SUM_COST);
}

/* Runs are in the order of their first entries. Entries without an id make one for each service. */
enum run_column {
    RUN_HASH,
    RUN_AGENT,
    RUN_SERVICE, /* Where it ended or, until then, began. */
    RUN_LABELS,  /* Those of its own event. */
    RUN_FLAGS,
    RUN_COLUMNS
};

enum run_flag {
    RUN_HAS_ID = 1,
    RUN_HAS_CALLS = 2,
    RUN_HAS_ENDED = 4,
};

enum id_column {
    ID_START, /* In the text. */
    ID_LENGTH,
    ID_SCOPE,
    ID_PARENT,
    ID_STARTED_NS,
    ID_LAST_NS,
    ID_COLUMNS
};

/* Adds what a later entry or block says of a run. Both are rows of enum run_column. */
void run_merge(uint64_t *run, const uint64_t *later);

struct block {
    struct span span;
    size_t runs;
    bool has_unpriced;
    bool is_folded;
    GString *parts[PARTS]; /* NULL for a summary that is in the file. */
};

/* Whether an entry goes into a block's cells. `run` is its row of PART_RUNS. */
struct entry_test {
    bool (*passes)(const struct scanned *entry, size_t run, void *data);
    void *data;
};

/* Makes a block of the first ENTRIES_PER_BLOCK entries of `span`, and takes their number from
 * `*budget`. `scan` needs no `visit`, and `test` may be NULL. */
struct block block_build(struct scan scan, struct span span, const struct entry_test *test,
                         int64_t *budget);
void block_clear(struct block *block);

#endif
