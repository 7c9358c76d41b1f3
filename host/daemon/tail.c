/* `signalbus tail`: a reader of the journal that holds nothing back. */
#include "base/io.h"
#include "common/clock.h"
#include "daemon/commands.h"
#include "event/declared.h"
#include "event/types.h"
#include "event/write.h"
#include "expr/filter.h"
#include "server/protocols.h"

#include <poll.h>
#include <signalbus/text.h>

enum {
    HANG_UP_CHECK_MS = 1000
};

struct tail {
    char **types;
    struct filter *when;
    struct scratch *scratch;
    GString *lines;
};

static bool add_if_wanted(struct event *event, void *data)
{
    struct tail *tail = data;

    scratch_reset(tail->scratch);
    if ((!tail->types || g_strv_contains((const char *const *)tail->types, event->base.type.ptr)) &&
        filter_admits(tail->when, &event->base, tail->scratch)) {
        event_write(tail->lines, &event->base, 0);
        sb_text_puts(tail->lines, "\n");
    }
    return true;
}

static bool has_hung_up(int fd)
{
    return poll(&(struct pollfd){.fd = fd}, 1, 0) > 0;
}

static void send_events(struct daemon *daemon, struct tail *tail, int fd)
{
    struct journal *journal = daemon->context.journal;
    const struct journal_shared *shared = journal_access(journal).shared;
    const uint32_t kinds = BATCH_ALL_KINDS;
    struct place at = journal_head(journal);
    struct subscription subscription = {0};
    struct subscriber subscriber = {&subscription};
    struct reader reader;

    journal_subscribe(journal, &subscriber);
    journal_reader_init(journal, &reader);
    for (uint32_t heard = subscription.bell; io_write(fd, tail->lines->str, tail->lines->len) &&
                                             !daemon->context.stopping && !has_hung_up(fd);
         heard = subscription.bell) {
        g_string_truncate(tail->lines, 0);
        at.offset = MAX(at.offset, journal_tail(journal));
        if (at.offset >= shared->head)
            subscription_park(&subscription, shared, (struct parking){at, ALL_TOPICS}, heard,
                              (clock_ms() + HANG_UP_CHECK_MS) * 1000);
        else if (!reader_visit(&reader, &at, at.offset + 1, shared->head, &kinds, add_if_wanted,
                               tail))
            break;
    }
    reader_clear(&reader);
    journal_unsubscribe(journal, &subscriber);
}

bool tail_run(struct daemon *daemon, const char *on, const char *when, int fd, GError **error)
{
    struct policy *policy = daemon_policy(daemon);

    declared_use(policy->event_types);
    policy_unref(policy);
    struct tail tail = {.scratch = scratch_new(), .lines = g_string_new(COMMAND_OK)};
    bool ok =
        (!*on || (tail.types = event_types_parse(on, error))) &&
        (!*when || (tail.when = filter_compile(when, (const char *const *)tail.types, error)));

    if (ok)
        send_events(daemon, &tail, fd);
    g_strfreev(tail.types);
    filter_free(tail.when);
    scratch_free(tail.scratch);
    g_string_free(tail.lines, true);
    return ok;
}
