/* The rate limit, and the count of the events that it held back. Times are
 * milliseconds of the wall clock, so that they mean the same after a restart. */
#ifndef WEBHOOK_THROTTLE_H
#define WEBHOOK_THROTTLE_H

#include <signalbus/text.h>
#include <stdbool.h>

enum {
    HELD_BACK_TYPES = 12,
};

struct held_back {
    uint64_t count;
    uint64_t first_seq;
    uint64_t last_seq;
    sb_key key; /* Of them all together. */
    struct {
        char name[64];
        uint64_t count;
    } types[HELD_BACK_TYPES]; /* The first ones that came. */
};

/* It is saved as it is. */
struct throttle {
    uint64_t version;
    int64_t most; /* Messages in a window; 0 for no limit. */
    int64_t window_ms;
    int64_t window_start_ms;
    int64_t sent;
    int64_t first_held_in_ms; /* The start of the window in which `growing` began. */
    struct held_back growing;
    struct held_back sealed; /* No longer changes, so that each try sends the same summary. */
};

/* Reads "20/m", "100/5m" or "off". */
bool throttle_init(struct throttle *throttle, const char *rate);

/* Keeps the rate that throttle_init() read. False for another format. */
bool throttle_load(struct throttle *throttle, sb_str saved);

/* `spare` is how many messages past the limit the window may have. */
bool throttle_allows(const struct throttle *throttle, int64_t spare, int64_t now_ms);
void throttle_count_message(struct throttle *throttle, int64_t now_ms);
void throttle_hold(struct throttle *throttle, const sb_event *event);

/* Makes `growing` the `sealed` one, unless that is still to be sent. */
void throttle_seal(struct throttle *throttle);

/* Whether the window in which the first of `growing` was held back is over. */
bool throttle_is_due(const struct throttle *throttle, int64_t now_ms);

/* Appends a sentence of plain text. */
void held_back_describe(GString *out, const struct held_back *held);

/* Folds `key` into the key of a sequence, which starts as zero. */
static inline sb_key key_fold(sb_key sequence, sb_key key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;

    return (sb_key){sequence.high * odd + key.high, sequence.low * odd + key.low};
}

#endif
