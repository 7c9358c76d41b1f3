/* Sums a file's text, and notes the sum at checkpoints: after the first bracket or
 * newline, after each of the first 32 lines, and then four times for each doubling of
 * the lines. So texts have the same checkpoints for as long as they agree.
 *
 * Sums and checkpoints are stored, so these rules must never change.
 */
#ifndef HOST_FOLLOW_SURVEY_H
#define HOST_FOLLOW_SURVEY_H

#include "follow/view.h"

/* Stands for all the text before `offset`. */
struct point {
    uint64_t offset;
    uint64_t lines;
    uint64_t sum;
};

static inline bool point_equal(struct point a, struct point b)
{
    return a.offset == b.offset && a.sum == b.sum;
}

struct survey {
    struct view *view;
    struct point at;
    /* The last place where an event may have ended: after a newline or a CR, or after a
     * closing bracket that the file ends with. */
    struct point whole;
    GArray *checkpoints; /* Of struct point, from the file's start. */

    char *buffer;
    sb_str unsummed;
    char last_byte;
};

/* Goes on from `start`. `checkpoints` has those up to there, and may have more, or be NULL. */
struct survey survey_start(struct view *view, struct point start, const GArray *checkpoints);
void survey_clear(struct survey *survey);

#define AUTO_SURVEY __attribute__((cleanup(survey_clear))) struct survey

enum survey_stop {
    SURVEY_CHECKPOINT,
    SURVEY_LIMIT,
    SURVEY_END
};

/* Goes to the next checkpoint, the offset `limit` or the end, whichever comes first. */
enum survey_stop survey_advance(struct survey *survey, uint64_t limit);

/* Goes `step` bytes on, or to the end of a line that is longer. True if there is more.
 * A compressed file is surveyed to its end, since it is costly to go back into. */
bool survey_step(struct survey *survey, uint64_t step);

/* A new array of those that are not past `offset`. Takes NULL. */
GArray *checkpoints_up_to(const GArray *checkpoints, uint64_t offset);

#endif
