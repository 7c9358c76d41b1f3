#include "price/lauren.h"

static bool mentions(sb_str text, const char *word)
{
    size_t len = strlen(word);

    for (size_t i = 0; i + len <= text.len; i++) {
        if (g_ascii_strncasecmp(text.ptr + i, word, len) == 0)
            return true;
    }
    return false;
}

static bool came_by_anthropic_api(const struct event *event, sb_str priced_as)
{
    const sb_usage *usage = &event->store.usage;

    if (usage->cache_write_tokens > 0 || usage->cache_read_tokens > usage->input_tokens)
        return true;
    /* Gateways that put the maker before the name speak OpenAI's API. */
    if (mentions(event->call.model, "anthropic/"))
        return false;
    return mentions(event->call.model, "claude") || mentions(priced_as, "claude");
}

void lauren_correct_usage(struct event *event, sb_str priced_as)
{
    sb_usage *usage = &event->store.usage;

    if (usage->input_tokens + usage->cache_read_tokens + usage->cache_write_tokens == 0) {
        event->base.flags |= SB_EVENT_USAGE_UNSURE;
        if (usage->output_tokens == 0) /* Its stand-in for a stream that gave no usage. */
            event->call.usage = NULL;
    } else if (usage->cache_read_tokens > 0 && !came_by_anthropic_api(event, priced_as)) {
        usage->input_tokens -= usage->cache_read_tokens;
    }
}
