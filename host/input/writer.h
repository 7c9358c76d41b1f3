/* Takes tickets through the ordered stages and writes them to the journal.
 * Any thread may call these. */
#ifndef HOST_INPUT_WRITER_H
#define HOST_INPUT_WRITER_H

#include "input/ticket.h"

struct intake_status {
    struct admitted counts;
    uint64_t refused;
    uint64_t accepted_from[INPUT_COUNT];
    uint64_t waiting_from[INPUT_COUNT]; /* Tickets for which the journal has no room yet. */
    struct otlp_counts otlp;
    struct ignored_scopes ignored_scopes;
    struct stage_figures stages;
    bool is_failing;
};

struct writer;

struct writer *writer_new(const struct stage_setup *setup, GError **error);
void writer_free(struct writer *writer);

/* Writes the tickets from `first` up to `end`, which may be NULL, all or none.
 * It clears their parcels if it succeeds. */
bool writer_write(struct writer *writer, GList *first, const GList *end, GError **error);

/* Writes and syncs what stages_tick() gives. If that fails, the next call gives it again. */
void writer_tick(struct writer *writer, bool is_final);

void writer_set_prices(struct writer *writer, struct prices *prices);
void writer_set_transforms(struct writer *writer, struct transforms *transforms);

/* Whether the last write failed, just now. It never blocks. */
bool writer_is_failing(const struct writer *writer);

/* All but `waiting_from` and `ignored_scopes`. */
struct intake_status writer_status(struct writer *writer);

/* Has the stages store what they must. For one thread at a time. */
void writer_save(struct writer *writer);

#endif
