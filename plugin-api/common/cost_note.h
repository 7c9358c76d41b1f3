/* Why a cost is guessed or unpriced. A note is "REASON" or "REASON: SUBJECT", where the
 * subject is the key, model or rate at fault. Notes are stored, so a reason's words stay. */
#ifndef COMMON_COST_NOTE_H
#define COMMON_COST_NOTE_H

#include <signalbus/base.h>

enum {
    COST_NOTE_SIZE = 128 /* With its NUL. */
};

/* For notes that are constants. */
#define COST_NOTE_MISSING_COUNT "missing count"
#define COST_NOTE_DOUBTFUL_COUNT "doubtful count"
#define COST_NOTE_CONTRADICTION "counts disagree"
#define COST_NOTE_TOTAL_OF_CALLS COST_NOTE_DOUBTFUL_COUNT ": calls"

enum cost_reason {
    COST_SURE,

    /* From pricing. */
    COST_NO_USAGE,
    COST_UNKNOWN_MODEL,
    COST_SIMILAR_MODEL,
    COST_NO_PROVIDER,
    COST_NO_RATE,
    COST_NO_CONDITION_RATE,
    COST_DOUBTFUL_RATE,
    COST_UNKNOWN_COUNT,
    COST_TOO_LARGE,
    COST_ESTIMATE,

    /* From reading a usage. */
    COST_MISSING_COUNT,
    COST_DOUBTFUL_COUNT, /* Its producer is known to miscount, so it gives way to any other. */
    COST_UNREADABLE_COUNT,
    COST_CONTRADICTION,
    COST_USAGE_TOO_LARGE,
    COST_MARKED_UNSURE,

    /* From adding up a run. */
    COST_RUN_UNPRICED,
    COST_RUN_UNSURE,
    COST_RUN_PARTIAL,

    COST_NO_REASON_KEPT,
    COST_REASONS
};

/* The note of a reason that has no subject. It is a constant. */
sb_str cost_note_of(enum cost_reason reason);

/* Writes a note in `out`, with a NUL. The subject is any text, or null: it is cut to fit, and
 * its control characters and invalid bytes become "?". */
sb_str cost_note_make(char out[COST_NOTE_SIZE], enum cost_reason reason, sb_str subject);

/* COST_NO_REASON_KEPT for words that this release does not know. */
enum cost_reason cost_note_reason(sb_str note);

/* Null if it has none. */
sb_str cost_note_subject(sb_str note);

/* What an operator can do about it: a constant of one short sentence. */
const char *cost_note_cure(sb_str note);

#endif
