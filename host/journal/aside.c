#include "journal/aside.h"

#include "base/error.h"
#include "base/io.h"
#include "common/clock.h"

#include <unistd.h>

void aside_add(GString *pending, struct progress *progress, struct event *event)
{
    size_t start = pending->len;
    struct batch batch = {.position = progress->aside_size,
                          .first_seq = event->base.seq,
                          .arrival_ns = clock_wall_ns()};

    event->traits |= EVENT_HAS_KEY;
    g_string_set_size(pending, start + sizeof batch);
    record_append(pending, event);
    batch_seal(&batch, pending->str + start + sizeof batch, pending->str + pending->len);
    memcpy(pending->str + start, &batch, sizeof batch);
    progress->aside_size += pending->len - start;
    progress->aside_count++;
}

bool aside_write(GString *pending, const struct progress *progress,
                 const struct cursor_files *files, GError **error)
{
    if (pending->len == 0)
        return true;
    if (!io_write_at(files->aside, pending->str, pending->len,
                     progress->aside_size - pending->len) ||
        fdatasync(files->aside) != 0)
        return error_set_errno(error, "cannot write the set-aside file");
    g_string_truncate(pending, 0);
    return true;
}
