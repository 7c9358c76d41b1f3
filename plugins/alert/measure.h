/* The terms of `fire`. Each is kept as counters that events add to and amendments take from. */
#ifndef ALERT_MEASURE_H
#define ALERT_MEASURE_H

#include <glib.h>
#include <signalbus/host.h>
#include <stdbool.h>

enum {
    MOST_TERMS = 16,
    MOST_COUNTERS = 1 + 5 * MOST_TERMS,
    COUNTER_EVENTS = 0,
};

/* First come sums. Each is signed, and unsigned here so that it may wrap.
 *
 * Then come peaks, which are even and of which the highest counts; 0 stands for none. One that is
 * taken out goes down by 1, to say that the highest is not known until another reaches it. */
struct counters {
    uint64_t at[MOST_COUNTERS];
};

struct measure {
    sb_term *term;
    size_t first_counter;
    size_t first_peak;
    bool is_money;
};

struct measures {
    sb_filter *fire; /* NULL if there is none. */
    struct measure at[MOST_TERMS];
    size_t count;
    size_t counter_count;
    size_t peak_count; /* Among those. */
};

/* `text` is the value of `fire`, or NULL. Clear them also if this fails. */
sb_status measures_read(const sb_host *host, const char *text, struct measures *measures);
void measures_clear(const sb_host *host, struct measures *measures);

/* Appends text that is equal for two conditions if their counters mean the same. */
void measures_describe_counters(GString *out, const struct measures *measures);

/* What one event adds. */
void measures_sample(const sb_host *host, const struct measures *measures, const sb_event *event,
                     struct counters *sample);

/* Whether `fire` holds for a window with these totals. */
bool measures_hold(const sb_host *host, const struct measures *measures,
                   const struct counters *totals);

/* Appends words such as "count is 12". A figure that is made of tool input is left out. */
void measures_say(GString *out, const struct measures *measures, const struct counters *totals);

#endif
