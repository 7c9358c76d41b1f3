#include "posting.h"

#include "common/amendment.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void read_posting(struct posting *posting, const sb_host *host, const struct rule *rule,
                         const sb_event *event)
{
    posting->counts = event && grouping_key_of(host, &rule->grouping, event, &posting->id);
    if (!posting->counts)
        return;
    posting->event = event;
    measures_sample(host, &rule->measures, event, &posting->sample);
}

void change_read(struct change *change, const sb_host *host, const struct rule *rule,
                 const sb_event *event)
{
    const sb_amendment *amendment = event->kind == SB_KIND_AMENDMENT ? (const void *)event : NULL;

    change->ts_ns = (amendment ? amended_event(amendment) : event)->ts_ns;
    change->cause = event->key;
    change->is_amendment = amendment != NULL;
    read_posting(&change->was, host, rule, amendment ? amendment->was : NULL);
    read_posting(&change->now, host, rule, amendment ? amendment->now : event);
}

uint64_t change_episode(const struct change *change)
{
    return XXH3_64bits(&change->cause, sizeof change->cause);
}

struct naming posting_name(const struct posting *posting, const sb_host *host,
                           const struct grouping *grouping, uint64_t episode)
{
    const struct naming *kept = &posting->naming;

    if (!posting->event)
        return (struct naming){kept->scope, g_strdup(kept->name), g_strdup(kept->fields)};
    return (struct naming){grouping_scope_of(host, grouping, posting->event),
                           grouping_name(host, grouping, posting->event, episode >> 32),
                           grouping_fields(host, grouping, posting->event)};
}

static void detach(struct posting *posting, const sb_host *host, const struct grouping *grouping,
                   uint64_t episode)
{
    posting->naming =
        posting->counts ? posting_name(posting, host, grouping, episode) : (struct naming){0};
    posting->event = NULL;
}

struct change *change_copy(const struct change *change, const sb_host *host,
                           const struct grouping *grouping)
{
    struct change *copy = g_memdup2(change, sizeof *change);

    detach(&copy->was, host, grouping, change_episode(change));
    detach(&copy->now, host, grouping, change_episode(change));
    return copy;
}

void change_free(void *data)
{
    struct change *change = data;

    g_free(change->was.naming.name);
    g_free(change->was.naming.fields);
    g_free(change->now.naming.name);
    g_free(change->now.naming.fields);
    g_free(change);
}
