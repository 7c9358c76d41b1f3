/* Replaces what is secret in a text: `cards, emails, /ACME-\d+/i`. */
#ifndef HOST_TRANSFORM_MASK_H
#define HOST_TRANSFORM_MASK_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

#define MASK_MARK "[masked]" /* What stands for a match of the user's own pattern. */

/* Any thread may use one. */
struct mask;

/* With an error, `*culprit` is its place in `text`. */
struct mask *mask_compile(const char *text, const char **culprit, GError **error);
struct mask *mask_ref(struct mask *mask);
void mask_unref(struct mask *mask);

/* False only if nothing in the text can match. If that is JSON, the same holds for its strings. */
bool mask_may_match(const struct mask *mask, sb_str text);

/* Room to search in. For one thread at a time. */
struct masker;

struct masker *masker_new(void);
void masker_free(struct masker *masker);
size_t masker_size(const struct masker *masker);

/* Call it before each event, whose texts share an allowance of work. */
void masker_reset(struct masker *masker);

/* The text with a mark for each match, which lives until the next call; null if there is none.
 * Marks and hashes that are there already stay as they are. */
sb_str masker_apply(struct masker *masker, const struct mask *mask, sb_str text);

#endif
