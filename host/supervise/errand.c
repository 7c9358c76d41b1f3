/* A worker that does one job without the journal, while the caller waits. */
#include "base/error.h"
#include "common/clock.h"
#include "supervise/child.h"

#include <signalbus/text.h>

static void collect_result(const struct errand *errand, const struct message *message)
{
    if (errand->description && message->type == LINK_DESCRIPTION)
        sb_text_add(errand->description, message->body->str, message->body->len);
    if (errand->outputs && message->type == LINK_OUTPUT)
        g_ptr_array_add(errand->outputs, g_strdup(message->body->str));
}

bool child_run_errand(const struct spec *spec, struct errand errand, GError **error)
{
    struct orders orders = {.job = errand.job, .backup_fd = errand.backup_fd};
    struct child child;
    enum child_news news;

    if (!child_start(&child, spec, orders, false, errand.cancel, error))
        return false;
    while ((news = child_poll(&child, -1, 100)) != CHILD_GONE) {
        if (news == CHILD_MESSAGE)
            collect_result(&errand, &child.message);
        if (errand.cancel && *errand.cancel)
            child_kill(&child, "was ended with the daemon");
        if (errand.deadline_ms && clock_ms() >= errand.deadline_ms)
            child_kill(&child, "took too long");
    }
    child_reap(&child, spec);
    bool ok = child.ending == ENDED_WELL;
    if (child.ending == ENDED_REFUSED)
        error_set(error, "%s", child.end_text);
    else if (!ok)
        section_error(spec->section, NULL, error, "the plugin %s", child.end_text);
    child_clear(&child);
    return ok;
}
