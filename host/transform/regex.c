/* PCRE2's own limit starts again at each place in the text, so `a+b` could still take quadratic
 * time. A callout at each item of the pattern counts the work of a whole search instead. */
#include "transform/regex.h"

#include "base/error.h"
#include "base/log.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    STEPS_FOR_AN_EVENT = 200000,
    STEPS_FOR_A_BYTE = 32,
    BYTES_IN_A_STEP = 16, /* One item may run over many. */
    FIRST_STACK = 32 << 10,
    LARGEST_STACK = 1 << 20,
    LARGEST_HEAP_KIB = 16 << 10,
};

struct regex {
    pcre2_code *code;
    char *source;
};

struct matcher {
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    int64_t steps_left;
    size_t position;
    struct complaint complaint;
};

static struct regex *refuse(pcre2_code *code, const char *cause, GError **error)
{
    pcre2_code_free(code);
    error_set(error, "%s", cause);
    return NULL;
}

struct regex *regex_compile(sb_str source, unsigned flags, const char **culprit, GError **error)
{
    uint32_t options = PCRE2_NEVER_BACKSLASH_C;
    uint32_t references = 0;
    PCRE2_UCHAR message[256];
    PCRE2_SIZE offset;
    int cause;

    if (flags & REGEX_IGNORES_CASE)
        options |= PCRE2_CASELESS;
    if (!(flags & REGEX_IS_OURS))
        options |= PCRE2_UTF | PCRE2_AUTO_CALLOUT;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.ptr, source.len, options, &cause, &offset, NULL);
    *culprit = source.ptr + (code ? 0 : MIN(offset, source.len));
    if (!code) {
        pcre2_get_error_message(cause, message, sizeof message);
        return refuse(code, (const char *)message, error);
    }
    pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &references);
    if (references > 0)
        return refuse(code, "a pattern cannot refer back to a group", error);
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);

    struct regex regex = {code, g_strndup(source.ptr, source.len)};
    return g_memdup2(&regex, sizeof regex);
}

void regex_free(struct regex *regex)
{
    pcre2_code_free(regex->code);
    g_free(regex->source);
    g_free(regex);
}

static int count_step(pcre2_callout_block *block, void *data)
{
    struct matcher *matcher = data;
    size_t position = block->current_position;
    size_t distance = MAX(position, matcher->position) - MIN(position, matcher->position);

    matcher->position = position;
    matcher->steps_left -= (int64_t)(1 + distance / BYTES_IN_A_STEP);
    return matcher->steps_left < 0 ? PCRE2_ERROR_CALLOUT : 0;
}

struct matcher *matcher_new(void)
{
    struct matcher *matcher = g_new0(struct matcher, 1);

    matcher->match = pcre2_match_data_create(1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(FIRST_STACK, LARGEST_STACK, NULL);
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    pcre2_set_heap_limit(matcher->context, LARGEST_HEAP_KIB);
    pcre2_set_callout(matcher->context, count_step, matcher);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    pcre2_match_data_free(matcher->match);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    g_free(matcher);
}

void matcher_reset(struct matcher *matcher)
{
    matcher->steps_left = STEPS_FOR_AN_EVENT;
}

bool matcher_find(struct matcher *matcher, const struct regex *regex, sb_str text, size_t from,
                  struct range *found)
{
    uint32_t options = PCRE2_NOTEMPTY | (from > 0 ? PCRE2_NO_UTF_CHECK : 0);

    if (from == 0)
        matcher->steps_left = MAX(matcher->steps_left, 0) + STEPS_FOR_A_BYTE * (int64_t)text.len;
    matcher->position = from;
    int result = pcre2_match(regex->code, (PCRE2_SPTR)text.ptr, text.len, from, options,
                             matcher->match, matcher->context);
    if (result == PCRE2_ERROR_NOMATCH)
        return false;

    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(matcher->match);
    if (result >= 0 && ends[0] >= from && ends[1] > ends[0]) {
        *found = (struct range){ends[0], ends[1]};
        return true;
    }
    log_complain(&matcher->complaint,
                 "the pattern /%.60s/ is too slow on a text, so all the rest of that is masked",
                 regex->source);
    *found = (struct range){from, text.len};
    return true;
}
