/* Finds a run by its id, and then its sub-agents and theirs, through the marks of blocks. */
#ifndef LEDGER_FAMILY_H
#define LEDGER_FAMILY_H

#include "ledger/cursor.h"
#include "ledger/numbering.h"

struct member {
    sb_str id;
    int64_t scope;
    unsigned depth;

    /* From family_locate(). */
    uint64_t facts[RUN_COLUMNS];
    int64_t parent;
    int64_t started_ns;
    int64_t last_ns;
};

struct family {
    struct cursor cursor;
    GStringChunk *text;
    struct numbering by_hash;
    GArray *members; /* By number. */
    bool *has_match; /* By block: whether the search found a run in it. */
};

/* Ids are kept in `text`. */
void family_init(struct family *family, struct ledger_reader *reader, GStringChunk *text);
void family_clear(struct family *family);

/* Adds a few of the runs that fit; see timeline_read(). */
void family_search(struct family *family, sb_str id, sb_str service);

void family_add_sub_agents(struct family *family);

/* Completes the members, and returns spans, in order, that hold all their entries. Unref it. */
GArray *family_locate(struct family *family);

static inline struct member *family_member(const struct family *family, size_t number)
{
    return &g_array_index(family->members, struct member, number);
}

#endif
