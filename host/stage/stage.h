/* A stage is one thing that happens to each event between decoding and the journal.
 *
 * It has up to two halves. `prepare` runs on the decoding threads, in no order,
 * and has no state. The rest runs on one thread at a time, in the journal's
 * order, and is kept or undone with the append. The first half leaves a note for
 * the second, which then need not read the record again.
 *
 * A parcel goes through the ordered halves twice: `preview` sees all its records, and then
 * `admit` does. A stage may put another record in the place of one, withhold it, or add some.
 */
#ifndef HOST_STAGE_STAGE_H
#define HOST_STAGE_STAGE_H

#include "event/cost_reasons.h"
#include "journal/journal.h"
#include "price/prices.h"
#include "transform/transformer.h"

/* What a decoding thread lends to `prepare`. */
struct stage_tools {
    struct pricer *pricer;
    int64_t arrival_ns;
    struct transformer *transformer; /* NULL if the config has no transform. */
};

/* What `open` may use for as long as the stage lives. */
struct stage_setup {
    struct journal *journal;
    struct prices *prices; /* Only for stages_open(). */
    uint64_t dedup_window;
    uint64_t call_memory;
    int64_t session_timeout_ms;
    const char *state_dir;         /* NULL if nothing is to outlast the process. Only for `open`. */
    struct transforms *transforms; /* Only for stages_open(). May be NULL. */
};

/* One record on its way through the ordered halves. */
struct passage {
    const struct record *record; /* NULL for `catch_up` and `tick`. */
    int64_t now_ns;
    struct pricer *pricer;
    struct transformer *transformer; /* May be NULL. */
    GString *added;                  /* Records to journal before this one. */

    /* For `admit` to set. */
    const struct record *replacement; /* It need live only until the next record. */
    bool is_duplicate;       /* It is dropped, and only a stage that asks for it sees it. */
    bool is_withheld;        /* It is taken, but neither journalled nor seen by a later stage. */
    bool is_copy;            /* Withheld, as another report of a call. */
    bool withholds_previous; /* The record before it, which added none, is not journalled either. */
    bool was_reported;       /* Its fingerprint says that another has told of this call. */
    bool is_uncounted;       /* No sender gave it. */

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

/* A lookup waits for memory twice. Each wait is shared by all the records of a parcel. */
enum prefetch_depth {
    PREFETCH_BUCKET,
    PREFETCH_ENTRY
};

/* Any function may be NULL. */
struct stage {
    uint32_t kinds; /* A bit for each SB_KIND_... that it sees, and EVENT_MEMO. */
    bool sees_duplicates;

    void (*prepare)(const struct stage_tools *tools, struct event *event);

    /* Sees the prepared event. False if it has no note, and then `admit` is not called. */
    bool (*take_note)(const struct event *event, void *note);
    size_t note_size;

    void *(*open)(const struct stage_setup *setup, GError **error);
    void (*close)(void *state);
    /* Sees some records just before `admit` does, to load what it will need. */
    void (*prefetch)(void *state, sb_str records);
    /* The same for each note, once for each depth, before any is previewed. */
    void (*prefetch_note)(void *state, const struct record *record, const void *note,
                          enum prefetch_depth depth);
    /* Sees a record that has a note, if that is a memo or has a span. */
    void (*preview)(void *state, struct passage *passage, const void *note);
    void (*admit)(void *state, struct passage *passage, const void *note);
    /* Adds what is left to add, both before and after a parcel's records are admitted. */
    void (*catch_up)(void *state, struct passage *passage);
    /* Adds what is due by the clock, or if no more input will come, all that ever will be. */
    void (*tick)(void *state, struct passage *passage, bool is_final);
    /* Sees each record that a stage has added. */
    void (*notice)(void *state, const struct record *record, int64_t now_ns);
    /* These end an append: all that was admitted is in the journal up to `end`, or none is. */
    void (*keep)(void *state, uint64_t end);
    void (*undo)(void *state);
    void (*report)(void *state, struct stage_figures *figures);

    /* After a restart, `recall` sees each record of the journal from `recall_from` on. Its passage
     * has the time at which the record arrived, and what is added to it is dropped. */
    uint64_t (*recall_from)(void *state);
    void (*recall)(void *state, struct passage *passage);

    /* Now and then, `snapshot` sets apart what is to be stored, and `save` stores
     * it. Only `save` may be slow: it runs beside the appends. */
    void (*snapshot)(void *state);
    void (*save)(void *state);
};

extern const struct stage stage_deduplicate;
extern const struct stage stage_fingerprints;
extern const struct stage stage_calls;
extern const struct stage stage_cost_quality;

#endif
