/* Regular expressions whose work grows no faster than the text. */
#ifndef HOST_TRANSFORM_REGEX_H
#define HOST_TRANSFORM_REGEX_H

#include <glib.h>
#include <signalbus/base.h>
#include <stdbool.h>

/* Bytes of a text, from `start` up to `end`. */
struct range {
    size_t start;
    size_t end;
};

enum {
    REGEX_IGNORES_CASE = 1,
    REGEX_IS_OURS = 2, /* It is ASCII and takes linear time, so its work is not counted. */
};

/* Any thread may use one. */
struct regex;

/* With an error, `*culprit` is its place in `source`. */
struct regex *regex_compile(sb_str source, unsigned flags, const char **culprit, GError **error);
void regex_free(struct regex *regex);

/* For one thread at a time. */
struct matcher;

struct matcher *matcher_new(void);
void matcher_free(struct matcher *matcher);

/* Renews the work that is allowed on top of that for each byte. */
void matcher_reset(struct matcher *matcher);

/* Finds the first match from `from` on. That is 0 for a new text, and else the end of the last
 * match. Where the allowed work runs out, all the rest of the text is the match. */
bool matcher_find(struct matcher *matcher, const struct regex *regex, sb_str text, size_t from,
                  struct range *found);

#endif
