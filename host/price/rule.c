#include "price/rule.h"

#include <pthread.h>

/* What may stand before a model's name, and after it, and leave it the same model. */
// clang-format off
static const char HEAD[] =
    "(?:.*/)?"                            /* A path, or an ARN. */
    "(?:[a-z-]+\\.){0,2}"                 /* Bedrock's region and vendor. */
    "(?:omni-|text-)?"                    /* OpenAI's moderation models. */
    "$";
static const char TAIL[] =
    "(?:[-@_](?:"
        "20\\d\\d-?[01]\\d-?[0-3]\\d"     /* A date. */
        "|(?:0\\d|1[0-2])(?!00)[0-3]\\d"  /* MMDD. */
        "|2\\d(?:0\\d|1[0-2])"            /* YYMM. */
        "|00\\d|latest|preview|exp|customtools"
        "|v1|v\\d+(?=[:@]))"              /* Bedrock's and Vertex's revisions. */
    "|(?<=preview|exp|20\\d\\d)-[01]\\d-(?:20)?\\d\\d"
    "|:\\d+k?"                            /* Bedrock's minor revision and context size. */
    "|\\[1m\\]"
    "|(?<=gemma-3|gemma-3n)-e?\\d+b-it"
    "|:[^:]*:[^:]*:.+|(?<=\\.ft)-.+"      /* A fine-tune's owner and id. */
    ")*+$";
// clang-format on

static pthread_once_t compiled = PTHREAD_ONCE_INIT;
static GRegex *head_regex;
static GRegex *tail_regex;

/* The part of a name that a rule matched. */
struct extent {
    size_t start;
    size_t end;
};

static void compile_spellings(void)
{
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY;

    head_regex = g_regex_new(HEAD, flags, 0, NULL);
    tail_regex = g_regex_new(TAIL, flags, 0, NULL);
}

/* Some rules end inside a date or just after a separator. */
static size_t tail_start(const char *name, size_t end)
{
    if (g_ascii_isdigit(name[end])) {
        while (end > 0 && g_ascii_isdigit(name[end - 1]))
            end--;
    }
    return end > 0 && strchr("-@", name[end - 1]) ? end - 1 : end;
}

static bool rest_is_spelling(sb_str name, struct extent extent)
{
    pthread_once(&compiled, compile_spellings);
    if (extent.start > 0 &&
        !g_regex_match_full(head_regex, name.ptr, (gssize)extent.start, 0, 0, NULL, NULL))
        return false;
    return extent.end == name.len ||
           g_regex_match_full(tail_regex, name.ptr, (gssize)name.len,
                              (int)tail_start(name.ptr, extent.end), 0, NULL, NULL);
}

static bool regex_find(const GRegex *regex, sb_str name, struct extent *extent)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    int end;

    if (!g_regex_match(regex, name.ptr, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, &end))
        return false;
    *extent = (struct extent){(size_t)start, (size_t)end};
    return true;
}

static bool test_finds(const struct rule *rule, sb_str name, struct extent *extent)
{
    sb_str text = rule->text;
    const char *at = name.ptr;

    if (rule->kind == RULE_NEVER || text.len > name.len)
        return false;
    if (rule->kind == RULE_EQUALS && text.len != name.len)
        return false;
    if (rule->kind == RULE_ENDS_WITH)
        at += name.len - text.len;
    if (rule->kind == RULE_CONTAINS)
        at = strstr(name.ptr, text.ptr);
    if (!at || memcmp(at, text.ptr, text.len) != 0)
        return false;
    *extent = (struct extent){(size_t)(at - name.ptr), (size_t)(at - name.ptr) + text.len};
    return rule->kind != RULE_REGEX || regex_find(rule->regex, name, extent);
}

bool rule_accepts(const struct rule *rule, sb_str name)
{
    struct extent extent;

    if (rule->kind < RULE_OR)
        return test_finds(rule, name, &extent);
    for (uint32_t i = 0; i < rule->part_count; i++) {
        bool accepts = rule_accepts(&rule->parts[i], name);

        if (rule->kind == RULE_OR && accepts)
            return true;
        if (rule->kind == RULE_AND && !accepts)
            return false;
    }
    return rule->kind == RULE_AND;
}

bool rule_is_sure(const struct rule *rule, sb_str name)
{
    struct extent extent;

    if (rule->kind < RULE_OR)
        return test_finds(rule, name, &extent) &&
               (extent.end - extent.start == name.len || rest_is_spelling(name, extent));
    if (rule->kind == RULE_AND && !rule_accepts(rule, name))
        return false;
    for (uint32_t i = 0; i < rule->part_count; i++) {
        if (rule_is_sure(&rule->parts[i], name))
            return true;
    }
    return false;
}

sb_str rule_regex_prefix(sb_str pattern)
{
    sb_str prefix = {pattern.ptr, 0};

    if (pattern.ptr[0] != '^' || strchr(pattern.ptr, '|'))
        return prefix;
    prefix.ptr++;
    prefix.len = strspn(prefix.ptr, "abcdefghijklmnopqrstuvwxyz0123456789-/");
    /* The last character may be optional, by a quantifier that follows it. */
    if (prefix.len > 0)
        prefix.len--;
    return prefix;
}
