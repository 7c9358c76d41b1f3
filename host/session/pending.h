/* What a record began and a later one will end, such as a tool call.
 *
 * They are kept as lines of "KEY TIME NAME", so that short names take little room. About 35
 * fit, and then the oldest is forgotten.
 */
#ifndef HOST_SESSION_PENDING_H
#define HOST_SESSION_PENDING_H

#include "session/session.h"

struct pending {
    int64_t ts_ns; /* Kept to the millisecond. */
    char name[SESSION_NAME_SIZE];
};

void pending_add(struct session *session, sb_str key, const struct pending *pending);

/* Both leave `pending` alone if there is none with that key. Only the second forgets it. */
void pending_find(struct session *session, sb_str key, struct pending *pending);
void pending_take(struct session *session, sb_str key, struct pending *pending);

#endif
