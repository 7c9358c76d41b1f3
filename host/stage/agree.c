#include "stage/agree.h"

#include "stage/call_note.h"
#include "stage/merge.h"
#include "stage/model_names.h"

bool agree_in_input(const struct event *a, const struct event *b)
{
    if (a->base.kind != SB_KIND_MODEL_CALL_COMPLETE || !a->call.usage || !b->call.usage)
        return false;
    return usage_all_input(a->call.usage) == usage_all_input(b->call.usage);
}

bool agree_in_counts(const struct event *a, const struct event *b)
{
    return agree_in_input(a, b) && a->call.usage->output_tokens == b->call.usage->output_tokens;
}

static bool texts_conflict(sb_str a, sb_str b)
{
    return a.len > 0 && b.len > 0 && !sb_str_equal(a, b);
}

static bool tool_names_agree(sb_str a, sb_str b)
{
    return sb_str_equal(a, b) || sb_str_equal(a, tool_name_bare(b)) ||
           sb_str_equal(tool_name_bare(a), b);
}

bool may_add_up(const struct event *outer, const struct event *inner)
{
    return outer->call.usage->output_tokens > inner->call.usage->output_tokens &&
           model_names_agree(outer->call.model, inner->call.model) &&
           !texts_conflict(outer->call.response_id, inner->call.response_id);
}

bool agree_as_nest(const struct event *a, const struct event *b)
{
    if (a->base.kind == SB_KIND_TOOL_CALL_COMPLETE)
        return tool_names_agree(a->tool.tool_name, b->tool.tool_name) &&
               !texts_conflict(a->tool.tool_use_id, b->tool.tool_use_id);
    return model_is_embedding(a->call.model) == model_is_embedding(b->call.model);
}

bool call_says_nothing(const struct event *event)
{
    return event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && !event->call.usage &&
           event->call.cost_source == SB_COST_UNPRICED;
}

static bool has_unsure_output(const struct event *event)
{
    const sb_usage *usage = event->call.usage;

    return (usage_is_doubted_for(usage, COST_MISSING_COUNT) ||
            usage_is_doubted_for(usage, COST_DOUBTFUL_COUNT)) &&
           sb_str_equal(cost_note_subject(usage->doubt), sb_str_of("output_tokens"));
}

/* Anthropic's input_tokens lacks the cache, and some libraries drop one cache count or both. */
static bool leaves_cache_out(const struct event *poor, const struct event *rich)
{
    const sb_usage *some = poor->call.usage;
    const sb_usage *all = rich->call.usage;

    return some && all && poor->base.flags & SB_EVENT_USAGE_UNSURE &&
           some->input_tokens == all->input_tokens && some->output_tokens == all->output_tokens &&
           (!some->cache_read_tokens || some->cache_read_tokens == all->cache_read_tokens) &&
           (!some->cache_write_tokens || some->cache_write_tokens == all->cache_write_tokens);
}

static bool counts_agree(const struct event *a, const struct event *b)
{
    if (call_says_nothing(a) || call_says_nothing(b))
        return true;
    if (agree_in_input(a, b))
        return agree_in_counts(a, b) || has_unsure_output(a) || has_unsure_output(b);
    return leaves_cache_out(a, b) || leaves_cache_out(b, a);
}

bool agree_as_copies(const struct event *a, const struct event *b, bool shares_id)
{
    if (a->base.kind == SB_KIND_TOOL_CALL_COMPLETE)
        return agree_as_nest(a, b) &&
               (!a->tool.library.ptr || ABS(a->base.ts_ns - b->base.ts_ns) <= LIBRARY_SLACK_NS);
    if (!model_names_agree(a->call.model, b->call.model))
        return false;
    if (a->base.kind == SB_KIND_MODEL_CALL_FAILED)
        return !texts_conflict(a->model_failed.request_id, b->model_failed.request_id);
    if (texts_conflict(a->call.response_id, b->call.response_id))
        return false;
    if (shares_id)
        return !merge_counts_conflict(a, b);
    return !texts_conflict(a->call.request_id, b->call.request_id) && counts_agree(a, b);
}
