/* A coding CLI tells of a call in its session's file and by OTLP, under two ids. A host that gets
 * both makes one call of them. `signalbus run` and a daemon know nothing of each other, so the
 * ledger keeps keys by which each of the two finds the other. */
#ifndef LEDGER_SESSION_CALL_H
#define LEDGER_SESSION_CALL_H

#include <signalbus/event-types.h>
#include <stdbool.h>

/* A key stands for a run and the input counts. A sub-agent's call has two, since the other source
 * may know only the sub-agent or only the session. */
struct session_call {
    sb_key keys[2];
    int key_count; /* 0 unless it is a coding CLI's. */
    bool is_from_file;
};

struct session_call session_call_of(const sb_model_call_complete *call);

#endif
