/* Finds the calls that an outer span only adds up. */
#include "stage/search.h"

enum {
    MOST_SPANS_OF_SUM = 1 << 14
};

/* The calls under a span, without those of its tools. */
struct parts {
    const struct search *search;
    GHashTable *leads;    /* NULL until there is one. */
    struct report *taker; /* One that has room for another copy. */
    uint64_t input;
    uint64_t output;
    int looked_at;
};

static bool add_part(struct calls *calls, const struct span *span, void *data)
{
    struct parts *parts = data;

    if (++parts->looked_at > MOST_SPANS_OF_SUM || span->kind == SB_KIND_TOOL_CALL_COMPLETE)
        return false;
    if (span->kind != SB_KIND_MODEL_CALL_COMPLETE)
        return true;
    struct report *lead = report_lead(calls, recent_at(&calls->history, span->item));
    if (!lead || !lead->is_shown || lead->kind != span->kind)
        return false;
    if (!parts->leads)
        parts->leads = g_hash_table_new(NULL, NULL);
    const sb_usage *usage = search_read_lead(parts->search, lead)->call.usage;
    if (!usage || !g_hash_table_add(parts->leads, lead))
        return false;
    parts->input += (uint64_t)usage_all_input(usage);
    parts->output += (uint64_t)usage->output_tokens;
    if (!parts->taker)
        parts->taker = search_candidate(parts->search, lead);
    return false;
}

/* Only an exact sum will do, since any work may be under a call, and may make calls of its own. */
bool search_parts(struct search *search)
{
    const struct span *span = recent_at(&search->calls->history, search->self.span);
    struct parts parts = {search};

    if (!span || search->self.kind != SB_KIND_MODEL_CALL_COMPLETE)
        return false;
    span_walk(search->calls, span, add_part, &parts);
    g_autoptr(GHashTable) leads = parts.leads;
    if (!parts.taker || g_hash_table_contains(leads, search->lead))
        return false;
    const sb_usage *usage = search_own_event(search)->call.usage;
    if (!usage || (uint64_t)usage_all_input(usage) != parts.input ||
        (uint64_t)usage->output_tokens != parts.output)
        return false;
    bool is_sum = g_hash_table_size(leads) > 1;
    if (!is_sum && search_rival(search, parts.taker, reports_are_layers))
        return false;
    search->best = parts.taker;
    search->mode = is_sum ? MERGE_OTHER_IS_SUM : MERGE_PEER;
    return true;
}
