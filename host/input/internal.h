/* Shared by the files that make up the intake only. */
#ifndef HOST_INPUT_INTERNAL_H
#define HOST_INPUT_INTERNAL_H

#include "base/log.h"
#include "input/idlog.h"
#include "input/intake.h"
#include "input/runs.h"

#include <pthread.h>

struct intake {
    struct journal *journal;

    pthread_mutex_t pool_lock; /* Guards these two. */
    struct intake_rules rules;
    GPtrArray *idle_decoders;

    pthread_mutex_t lock; /* Guards these. */
    struct seen *seen;
    struct runs *runs;
    GArray *new_keys; /* Not yet in the log of ids. */
    uint64_t end;     /* Of the last append. */
    GString *rewritten;
    GArray *labels;
    struct intake_status status;
    struct complaint append_failures;
    int64_t failed_ms; /* Of the last append, if that failed; otherwise 0. */

    /* For the thread that saves ids. */
    struct idlog *idlog;
    GArray *unsaved_keys;
    uint64_t saved_end;
    struct complaint save_failures;
};

/* Learns the ids and the open runs from before a restart. */
bool intake_recall(struct intake *intake, const char *state_dir, GError **error);

#endif
