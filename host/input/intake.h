/* The one way into the journal. It drops repeated ids and completes the totals
 * of runs, in the order in which events are journalled. Any thread may call these. */
#ifndef HOST_INPUT_INTAKE_H
#define HOST_INPUT_INTAKE_H

#include "input/decoder.h"
#include "journal/journal.h"

struct intake;

/* What a config says about reading events. */
struct intake_rules {
    struct prices *prices;
    struct otlp *otlp;
    GTimeZone *zone;
    uint64_t window;
};

bool intake_rules_load(struct intake_rules *rules, const struct config *config, GError **error);
void intake_rules_clear(struct intake_rules *rules);

struct intake_counts {
    uint64_t accepted;
    uint64_t duplicates;
};

struct intake_status {
    struct intake_counts counts;
    uint64_t refused;
    struct otlp_counts otlp;
    uint64_t window;
    uint64_t ids;
    int64_t oldest_id_ns;
    bool is_failing; /* The last append did not succeed, and that was just now. */
};

/* Takes over `rules`. With `state_dir`, ids and open runs outlast a restart. */
struct intake *intake_new(struct journal *journal, struct intake_rules *rules,
                          const char *state_dir, GError **error);
void intake_free(struct intake *intake);

/* For a reload. Takes over `rules`, all but its window. */
void intake_set_rules(struct intake *intake, struct intake_rules *rules);

/* Lends a decoder. Hold it only while decoding and submitting. */
struct decoder *intake_borrow(struct intake *intake);
void intake_return(struct intake *intake, struct decoder *decoder);

/* Journals the decoder's records, all or none, and adds to `counts`. It returns
 * once they, and the originals of any duplicates, are synced. On failure the
 * decoder keeps its records. For `reserved`, see journal_append(). */
bool intake_submit(struct intake *intake, struct decoder *decoder, bool reserved,
                   struct intake_counts *counts, GError **error);

void intake_count_refused(struct intake *intake, uint64_t count);
struct intake_status intake_status(struct intake *intake);

/* Saves the latest ids. Call it often, from one thread: until then they take memory. */
void intake_save_ids(struct intake *intake);

#endif
