#include "event/near_miss.h"

#include "base/hash.h"
#include "base/lock.h"
#include "base/log.h"
#include "event/aliases.h"
#include "event/types.h"
#include "event/usage_read.h"

enum {
    SHORTEST_TYPE = 7,
    LONGEST_TYPE = 32,
    MOST_REPORTED = 100
};

/* Many types have an agent and a time, as lauren-ai's AgentTurnComplete does. */
static bool has_field_of(struct json_parser *parser, const struct json *root, uint32_t kind)
{
    JSON_FOR_EACH_MEMBER (key, root) {
        sb_str name = json_text(parser, key);
        const struct field *field = aliases_find_field(name, kind);

        if (field && !field->offset[SB_KIND_CUSTOM] && !g_str_has_prefix(field->name.ptr, "agent_"))
            return true;
    }
    return false;
}

/* Such as ModelCall or llm_call_finished, which no slip of the pen explains. */
static bool is_like_a_call(struct json_parser *parser, const struct json *root, sb_str type)
{
    if (!usage_mentions(type, "call") || !json_member(parser, root, "model"))
        return false;
    JSON_FOR_EACH_MEMBER (key, root) {
        sb_str name = json_text(parser, key);
        const struct field *field = aliases_find_field(name, SB_KIND_MODEL_CALL_COMPLETE);

        if (field ? field->type == FIELD_USAGE || field->type == FIELD_COST
                  : aliases_is_count(name))
            return true;
    }
    return false;
}

static void report(const char *type, const char *meant)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *reported;
    LOCKED(&lock);

    if (!reported)
        reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(reported) < MOST_REPORTED && g_hash_table_add(reported, g_strdup(type)))
        log_line("events of type \"%s\" are custom events, so no total counts them; did you mean "
                 "\"%s\"?",
                 type, meant);
}

void near_miss_check(struct near_misses *known, struct json_parser *parser, const struct json *root,
                     sb_str type)
{
    if (type.len < SHORTEST_TYPE || type.len > LONGEST_TYPE)
        return;
    uint64_t hash = hash_64(type.ptr, type.len, root->span);
    uint64_t *settled = &known->settled[hash % G_N_ELEMENTS(known->settled)];
    if (*settled == hash)
        return;
    *settled = hash;

    g_autofree char *name = g_strndup(type.ptr, type.len);
    const char *meant = event_type_meant(name);
    uint32_t kind = meant ? event_kind_of(sb_str_of(meant)) : SB_KIND_CUSTOM;
    if (kind != SB_KIND_CUSTOM && has_field_of(parser, root, kind))
        report(name, meant);
    else if (is_like_a_call(parser, root, type))
        report(name, event_kind_name(SB_KIND_MODEL_CALL_COMPLETE));
}
