#include "price/lauren.h"

#include "event/usage_reading.h"

static bool came_by_anthropic_api(const struct event *event, sb_str priced_as)
{
    const sb_usage *usage = &event->store.usage;

    if (usage->cache_write_tokens > 0 || usage->cache_read_tokens > usage->input_tokens)
        return true;
    /* Gateways that put the maker before the name speak OpenAI's API. */
    if (usage_mentions(event->call.model, "anthropic/"))
        return false;
    return usage_mentions(event->call.model, "claude") || usage_mentions(priced_as, "claude");
}

void lauren_correct_usage(struct event *event, sb_str priced_as)
{
    sb_usage *usage = &event->store.usage;

    if (usage_all_input(usage) == 0) {
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
        usage_doubt(&event->store, COST_MISSING_COUNT, sb_str_of("input_tokens"));
        if (usage->output_tokens == 0) /* Its stand-in for a stream that gave no usage. */
            event->call.usage = NULL;
    } else if (usage->cache_read_tokens > 0 && !event->store.input_held_cache &&
               !came_by_anthropic_api(event, priced_as)) {
        usage->input_tokens -= usage->cache_read_tokens;
    }
}
