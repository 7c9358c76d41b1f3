/* A parcel's place in the queue for the journal, and what became of it. */
#ifndef HOST_INPUT_TICKET_H
#define HOST_INPUT_TICKET_H

#include "input/parcel.h"
#include "stage/stages.h"

enum input_id {
    INPUT_HTTP,
    INPUT_GRPC,
    INPUT_SOCKET,
    INPUT_FILES,
    INPUT_PLUGINS, /* Those that bring events from outside. */
    /* What the host or a plugin makes of another event. It passes the journal's
     * cap, since the journal cannot drain until its cause is done with. */
    INPUT_DERIVED,
    INPUT_COUNT
};

enum {
    /* How long a sender that can send again waits for room, before it is told to. */
    TICKET_PATIENCE_MS = 1000
};

struct ticket {
    /* From the input. */
    struct parcel parcel; /* Cleared by the intake. */
    enum input_id input;
    int64_t deadline_ms; /* Until then it waits for room in the journal. May be CLOCK_NEVER. */
    /* Called once, on any thread, when the events and the originals of any
     * duplicates are synced, or all are refused. It must not block or append. */
    void (*done)(struct ticket *ticket);

    /* For `done`. */
    struct admitted counts;
    GError *error; /* Why they were refused, or NULL. Free it. */

    /* The intake's own. */
    GList link;
};

#endif
