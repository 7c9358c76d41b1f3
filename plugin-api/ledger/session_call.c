#include "ledger/session_call.h"

#include "ledger/hash.h"

#include <glib.h>

/* Without the output, which a file may have only from the start of the stream. */
static void add_key(struct session_call *found, const sb_model_call_complete *call, sb_str run)
{
    const sb_usage *usage = call->usage;
    int64_t counts[] = {GINT64_TO_LE(usage->input_tokens), GINT64_TO_LE(usage->cache_read_tokens),
                        GINT64_TO_LE(usage->cache_write_tokens)};
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(counts, sizeof counts, XXH3_64bits(run.ptr, run.len));

    found->keys[found->key_count] = (sb_key){hash.high64, hash.low64};
    found->key_count++;
}

/* A CLI's reports name the session, or the sub-agent, as their process. */
struct session_call session_call_of(const sb_model_call_complete *call)
{
    struct session_call found = {0};

    if (!call->usage || call->process.len == 0 || call->library.len == 0)
        return found;
    if (!sb_str_equal(call->process, call->agent_id) &&
        !sb_str_equal(call->process, call->root_agent_id))
        return found;
    found.is_from_file = g_str_has_suffix(call->library.ptr, "/session");
    add_key(&found, call, call->agent_id);
    if (call->root_agent_id.len > 0)
        add_key(&found, call, call->root_agent_id);
    return found;
}
