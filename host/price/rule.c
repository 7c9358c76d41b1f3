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
struct span {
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

static bool rest_is_spelling(sb_str name, struct span span)
{
    pthread_once(&compiled, compile_spellings);
    if (span.start > 0 && !g_regex_match_full(head_regex, name.ptr, (gssize)span.start, 0, 0, 0, 0))
        return false;
    return span.end == name.len ||
           g_regex_match_full(tail_regex, name.ptr, (gssize)name.len,
                              (int)tail_start(name.ptr, span.end), 0, NULL, NULL);
}

static bool regex_find(const GRegex *regex, sb_str name, struct span *span)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    int end;

    if (!g_regex_match(regex, name.ptr, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, &end))
        return false;
    *span = (struct span){(size_t)start, (size_t)end};
    return true;
}

static bool test_finds(const struct rule *rule, sb_str name, struct span *span)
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
    *span = (struct span){(size_t)(at - name.ptr), (size_t)(at - name.ptr) + text.len};
    return rule->kind != RULE_REGEX || regex_find(rule->regex, name, span);
}

bool rule_accepts(const struct rule *rule, sb_str name)
{
    bool needs_all = rule->kind == RULE_AND;
    struct span span;

    if (rule->kind < RULE_OR)
        return test_finds(rule, name, &span);
    for (uint32_t i = 0; i < rule->part_count; i++) {
        if (rule_accepts(&rule->parts[i], name) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

bool rule_is_sure(const struct rule *rule, sb_str name)
{
    struct span span;

    if (rule->kind < RULE_OR)
        return test_finds(rule, name, &span) &&
               (span.end - span.start == name.len || rest_is_spelling(name, span));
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
    prefix.len = strspn(++prefix.ptr, "abcdefghijklmnopqrstuvwxyz0123456789-/");
    /* The last character may be optional, by a quantifier that follows it. */
    prefix.len -= prefix.len > 0;
    return prefix;
}
