/* `mode = stream`: events go to one long-lived process in batches.
 *
 * A batch is sent whole. What is left unanswered, or answered with "retry", is
 * then sent one event at a time, so that a crash or a hang is blamed on the
 * right event and no event that was answered is repeated.
 */
#ifndef EXEC_STREAM_H
#define EXEC_STREAM_H

#include "script.h"

struct stream {
    struct script script;
    GString *lines;
    GArray *entries;
    size_t batch;         /* Follows the program's pace, */
    size_t longest_batch; /* up to this. */
    bool was_sent;
    size_t next; /* After that, the entries before this one are settled. */
};

/* Starts the process. Close the stream in any case. */
sb_status stream_open(struct stream *stream, const sb_host *host, const struct command *command,
                      struct group *group);
sb_status stream_close(struct stream *stream);

/* Both give SB_OK or SB_RETRY. The host hears of a failure through `settle`. */
sb_status stream_add(struct stream *stream, const sb_event *event);
sb_status stream_drain(struct stream *stream);

#endif
