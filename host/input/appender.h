/* Tickets for an input that has a thread of its own, and so may block.
 * For one thread at a time. */
#ifndef HOST_INPUT_APPENDER_H
#define HOST_INPUT_APPENDER_H

#include "input/intake.h"

struct appender {
    struct intake *intake;
    enum input_id input;
    /* Optional: called about once a second while the journal keeps the appender waiting. */
    void (*meanwhile)(void *data);
    void *data;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    unsigned tickets; /* Not done yet, and the size of their parcels. */
    uint64_t bytes;
    GError *error;
};

struct appender appender_new(struct intake *intake, enum input_id input);

/* Takes over the parcel. It waits only while much is unsynced, as when the journal
 * is full. False once any parcel was refused: then call appender_wait(). */
bool appender_add(struct appender *appender, struct parcel parcel);

/* Waits until all are synced, or gives the first refusal. The appender is then as new. */
bool appender_wait(struct appender *appender, GError **error);

/* Journals what the decoder holds, all or none, and returns once that is synced.
 * Events from INPUT_PLUGINS wait a moment for room. */
bool appender_submit(struct intake *intake, struct decoder *decoder, enum input_id input,
                     GError **error);

#endif
