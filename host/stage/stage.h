/* A stage is one thing that happens to each event between decoding and the journal.
 *
 * It has up to two halves. `prepare` runs on the decoding threads, in no order,
 * and has no state. The rest runs on one thread at a time, in the journal's
 * order, and is kept or undone with the append. The first half leaves a note for
 * the second, which then need not read the record again.
 */
#ifndef HOST_STAGE_STAGE_H
#define HOST_STAGE_STAGE_H

#include "event/cost_reasons.h"
#include "journal/journal.h"
#include "otlp/otlp.h"
#include "price/prices.h"

/* What a decoding thread lends to `prepare`. */
struct stage_tools {
    struct pricer *pricer;
    int64_t arrival_ns;
};

/* What `open` may use for as long as the stage lives. */
struct stage_setup {
    struct journal *journal;
    struct otlp *otlp;
    uint64_t dedup_window;
    const char *state_dir; /* NULL if nothing is to outlast the process. Only for `open`. */
};

/* One record on its way through the ordered halves. */
struct passage {
    const struct record *record;
    int64_t now_ns;
    bool is_duplicate; /* Set it to drop the record. No later stage sees it. */
    bool is_changed;   /* Set it to store `event` in place of the record. */
    bool is_read;
    struct event event; /* See passage_event(). */
    GArray *labels;
};

/* The record as an event, for a stage that may have to change it. */
static inline struct event *passage_event(struct passage *passage)
{
    if (!passage->is_read)
        record_read(passage->record, &passage->event, passage->labels);
    passage->is_read = true;
    return &passage->event;
}

/* What the stages add to `status`. */
struct stage_figures {
    uint64_t window;
    uint64_t ids;
    int64_t oldest_id_ns;
    struct cost_reasons cost_reasons;
    int64_t newest_priced_ns; /* Of the calls whose cost rests on our prices. */
};

/* Any function may be NULL. */
struct stage {
    uint32_t kinds; /* A bit for each SB_KIND_... that it sees. */

    void (*prepare)(const struct stage_tools *tools, struct event *event);

    /* Sees the prepared event. False if it has no note, and then `admit` is not called. */
    bool (*take_note)(const struct event *event, void *note);
    size_t note_size;

    void *(*open)(const struct stage_setup *setup, GError **error);
    void (*close)(void *state);
    /* Sees some records just before `admit` does, to load what it will need. */
    void (*preview)(void *state, sb_str records);
    void (*admit)(void *state, struct passage *passage, const void *note);
    /* These end an append: all that was admitted is in the journal up to `end`, or none is. */
    void (*keep)(void *state, uint64_t end);
    void (*undo)(void *state);
    void (*report)(void *state, struct stage_figures *figures);

    /* After a restart, `recall` sees each batch of the journal from `recall_from` on. */
    uint64_t (*recall_from)(void *state);
    void (*recall)(void *state, const struct batch *batch);

    /* Now and then, `snapshot` sets apart what is to be stored, and `save` stores
     * it. Only `save` may be slow: it runs beside the appends. */
    void (*snapshot)(void *state);
    void (*save)(void *state);
};

extern const struct stage stage_deduplicate;
extern const struct stage stage_run_totals;
extern const struct stage stage_cost_quality;

#endif
