/* The reasons why calls were guessed or unpriced, each with its calls, dollars and cure.
 * Its size is fixed. For one thread at a time. */
#ifndef HOST_EVENT_COST_REASONS_H
#define HOST_EVENT_COST_REASONS_H

#include "common/cost_note.h"
#include "common/json_writer.h"

#include <signalbus/event-types.h>

enum {
    COST_REASONS_NOTES = 32 /* Later notes are counted under their reason, without a subject. */
};

struct cost_reason_sum {
    char note[COST_NOTE_SIZE];
    uint64_t calls;
    uint64_t unpriced_calls;
    sb_total picousd;
};

/* Starts zeroed, and may be copied. */
struct cost_reasons {
    size_t count;
    struct cost_reason_sum sums[COST_REASONS_NOTES + COST_REASONS];
};

/* Does nothing for a call with no note. */
void cost_reasons_add(struct cost_reasons *reasons, const sb_model_call_complete *call);

/* Both put the reasons with the most calls first. */

/* Appends two lines for each reason, or nothing. */
void cost_reasons_write_text(const struct cost_reasons *reasons, GString *out);

/* An array of {note, calls, unpriced_calls, cost_usd, cure}. */
void cost_reasons_write_json(const struct cost_reasons *reasons, struct json_writer *json,
                             const char *key);

#endif
