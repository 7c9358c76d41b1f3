/* An event without an id has a key that is made of the journal's session and its `seq`. The latest
 * sessions are kept beside the segments, so that such an event is known if it comes back. */
#include "base/io.h"
#include "journal/internal.h"

#include <fcntl.h>

#define SESSIONS_NAME "sessions"

/* The file may be lost, so no failure here is an error. */
void sessions_remember(struct journal *journal)
{
    AUTO_FD fd = openat(journal->store.fd, SESSIONS_NAME, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    uint64_t *sessions = journal->sessions;

    io_read_at(fd, sessions + 1, (KEPT_SESSIONS - 1) * sizeof *sessions, 0);
    io_write_at(fd, sessions, KEPT_SESSIONS * sizeof *sessions, 0);
}

bool journal_made_key(const struct journal *journal, sb_key key)
{
    for (size_t i = 0; i < KEPT_SESSIONS && journal->sessions[i]; i++) {
        if (journal->sessions[i] == key.high)
            return true;
    }
    return false;
}
