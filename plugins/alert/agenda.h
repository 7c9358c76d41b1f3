/* Says which key is due first. Of those with one time, it is the one that was booked first. */
#ifndef ALERT_AGENDA_H
#define ALERT_AGENDA_H

#include <glib.h>
#include <stdint.h>

/* It starts zeroed but for `key`, and must not move while it is booked. */
struct appointment {
    struct key *key;
    int64_t time;
    guint place; /* In the heap, from 1; 0 unless it is booked. */
};

struct agenda {
    GArray *heap;
    uint64_t bookings;
};

void agenda_init(struct agenda *agenda);
void agenda_clear(struct agenda *agenda);

/* Books it, or moves it. */
void agenda_book(struct agenda *agenda, struct appointment *appointment, int64_t time);

/* It need not be booked. */
void agenda_cancel(struct agenda *agenda, struct appointment *appointment);

/* NULL if there is none. */
const struct appointment *agenda_first(const struct agenda *agenda);

#endif
