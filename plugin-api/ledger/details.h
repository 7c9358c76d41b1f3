/* What a usage has beyond the counts that are columns, as the JSON in entry.details:
 *
 *     {"units":{"audio_seconds":1.5},"conditions":{"speed":"fast"},"parts":[...],"doubt":"..."}
 */
#ifndef LEDGER_DETAILS_H
#define LEDGER_DETAILS_H

#include <glib.h>
#include <signalbus/event-types.h>

/* Replaces the text of `out`, and returns it. Empty for a usage that has nothing more. */
sb_str details_write(GString *out, const sb_usage *usage);

/* Room for what a usage that was read points to. */
struct usage_details {
    GArray *units;
    GArray *conditions;
    GArray *parts;
    GStringChunk *text;
};

void details_init(struct usage_details *details);
void details_clear(struct usage_details *details);

/* Fills the rest of `usage`, which points into `details` until the next call. */
void details_read(struct usage_details *details, sb_str json, sb_usage *usage);

#endif
