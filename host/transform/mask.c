#include "transform/mask.h"

#include "base/error.h"
#include "common/suggest.h"
#include "transform/digest.h"
#include "transform/ready.h"
#include "transform/unescape.h"

#include <signalbus/text.h>

#define SPACES " \t"

enum {
    LONGEST_MARK = 16
};

/* One item of the list. */
struct finder {
    const struct ready_mask *ready; /* NULL for a pattern of the user's. */
    struct regex *regex;
};

struct mask {
    GArray *finders;
    unsigned clues;
    bool has_own_pattern;
};

struct match {
    struct range range;
    const char *mark;
};

struct masker {
    struct matcher *matcher;
    GArray *matches;
    GString *plain; /* These two are for unescape(). */
    GArray *origins;
    GString *result;
};

static void finder_clear(void *data)
{
    g_clear_pointer(&((struct finder *)data)->regex, regex_free);
}

/* Each read_ function moves `*at` past its item, or to the mistake. */
static bool read_pattern(struct finder *finder, const char **at, GError **error)
{
    const char *start = *at + 1;
    const char *close = start;

    while (*close && *close != '/')
        close += *close == '\\' && close[1] ? 2 : 1;
    if (!*close)
        return error_set(error, "the pattern has no closing /");
    if (close == start)
        return error_set(error, "the pattern is empty");
    bool ignores_case = close[1] == 'i';
    finder->regex = regex_compile((sb_str){start, (size_t)(close - start)},
                                  ignores_case ? REGEX_IGNORES_CASE : 0, at, error);
    if (finder->regex)
        *at = close + (ignores_case ? 2 : 1);
    return finder->regex != NULL;
}

static bool read_name(struct finder *finder, const char **at, GError **error)
{
    g_autofree char *word = g_strndup(*at, strcspn(*at, ",;" SPACES));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *unused;

    for (const struct ready_mask *ready = ready_masks; ready->name; ready++) {
        g_ptr_array_add(names, (char *)ready->name);
        if (g_ascii_strcasecmp(word, ready->name) != 0)
            continue;
        finder->ready = ready;
        if (ready->pattern)
            finder->regex = regex_compile(sb_str_of(ready->pattern), REGEX_IS_OURS, &unused, NULL);
        *at += strlen(word);
        return true;
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *advice = suggest_advice(word, (const char *const *)names->pdata);
    return error_set(error, "expected a /pattern/ between slashes, or a name; %s", advice);
}

static bool read_list(struct mask *mask, const char **at, GError **error)
{
    *at += strspn(*at, SPACES);
    do {
        struct finder finder = {0};

        if (!(**at == '/' ? read_pattern(&finder, at, error) : read_name(&finder, at, error)))
            return false;
        g_array_append_val(mask->finders, finder);
        mask->clues |= finder.ready ? finder.ready->clue : 0;
        mask->has_own_pattern |= !finder.ready;
        *at += strspn(*at, SPACES);
        if (**at && **at != ',')
            return error_set(error, "expected a comma or the end%s",
                             finder.ready ? "" : "; inside a pattern, write \\/ for a slash");
        *at += strspn(*at, "," SPACES);
    } while (**at);
    return true;
}

struct mask *mask_compile(const char *text, const char **culprit, GError **error)
{
    struct mask *mask = g_rc_box_new0(struct mask);

    mask->finders = g_array_new(false, false, sizeof(struct finder));
    g_array_set_clear_func(mask->finders, finder_clear);
    *culprit = text;
    if (!read_list(mask, culprit, error))
        g_clear_pointer(&mask, mask_unref);
    return mask;
}

struct mask *mask_ref(struct mask *mask)
{
    return g_rc_box_acquire(mask);
}

static void mask_clear(void *data)
{
    g_array_unref(((struct mask *)data)->finders);
}

void mask_unref(struct mask *mask)
{
    g_rc_box_release_full(mask, mask_clear);
}

bool mask_may_match(const struct mask *mask, sb_str text)
{
    return text.len > 0 && (mask->has_own_pattern || ready_clues(text, mask->clues));
}

struct masker *masker_new(void)
{
    struct masker masker = {
        .matcher = matcher_new(),
        .matches = g_array_new(false, false, sizeof(struct match)),
        .plain = g_string_new(NULL),
        .origins = g_array_new(false, false, sizeof(uint32_t)),
        .result = g_string_new(NULL),
    };

    return g_memdup2(&masker, sizeof masker);
}

void masker_free(struct masker *masker)
{
    matcher_free(masker->matcher);
    g_array_unref(masker->matches);
    g_string_free(masker->plain, true);
    g_array_unref(masker->origins);
    g_string_free(masker->result, true);
    g_free(masker);
}

size_t masker_size(const struct masker *masker)
{
    return masker->plain->allocated_len * (1 + sizeof(uint32_t)) + masker->result->allocated_len;
}

void masker_reset(struct masker *masker)
{
    matcher_reset(masker->matcher);
}

static bool has_mark_at(sb_str text, size_t at, const char *mark, size_t least_end)
{
    size_t end = at + strlen(mark);

    return end >= least_end && end <= text.len && memcmp(text.ptr + at, mark, end - at) == 0;
}

static bool is_inside_mark(sb_str text, struct range range)
{
    size_t first = range.start - MIN(range.start, LONGEST_MARK);
    const char *open = memrchr(text.ptr + first, '[', range.start + 1 - first);

    if (!open)
        return false;
    size_t at = (size_t)(open - text.ptr);
    for (const struct ready_mask *ready = ready_masks; ready->name; ready++) {
        if (has_mark_at(text, at, ready->mark, range.end))
            return true;
    }
    return has_mark_at(text, at, MASK_MARK, range.end);
}

static bool find_next(struct masker *masker, const struct finder *finder, sb_str text,
                      struct range *range)
{
    if (range->end >= text.len)
        return false;
    if (!finder->ready || finder->ready->pattern)
        return matcher_find(masker->matcher, finder->regex, text, range->end, range);
    return finder->ready->find(text, range->end, range);
}

/* `origins` is NULL if the text is the original. */
static void find_all(struct masker *masker, const struct mask *mask, unsigned clues, sb_str text,
                     const uint32_t *origins)
{
    for (guint i = 0; i < mask->finders->len; i++) {
        const struct finder *finder = &g_array_index(mask->finders, struct finder, i);

        if (finder->ready && !(finder->ready->clue & clues))
            continue;
        for (struct range range = {0}; find_next(masker, finder, text, &range);) {
            struct match match = {range, finder->ready ? finder->ready->mark : MASK_MARK};

            if (origins)
                match.range = (struct range){origins[range.start], origins[range.end]};
            if (!is_inside_mark(text, range))
                g_array_append_val(masker->matches, match);
        }
    }
}

static int compare_starts(const void *a, const void *b)
{
    size_t first = ((const struct match *)a)->range.start;
    size_t second = ((const struct match *)b)->range.start;

    return (first > second) - (first < second);
}

/* Matches that overlap share one mark. Half an escape, as of "\nann@example.org", goes too. */
static sb_str put_marks(struct masker *masker, sb_str text)
{
    GString *out = g_string_truncate(masker->result, 0);
    size_t done = 0;

    g_array_sort(masker->matches, compare_starts);
    for (guint i = 0; i < masker->matches->len; i++) {
        const struct match *match = &g_array_index(masker->matches, struct match, i);
        size_t start = match->range.start;
        bool may_end_escape = text.ptr[start] && strchr("nrtu", text.ptr[start]);

        while (may_end_escape && start > done && text.ptr[start - 1] == '\\')
            start--;
        if (start >= done) {
            sb_text_add(out, text.ptr + done, start - done);
            sb_text_puts(out, match->mark);
        }
        done = MAX(done, match->range.end);
    }
    sb_text_add(out, text.ptr + done, text.len - done);
    return sb_text_view(out);
}

/* What looks like an escape may be none, as in a Windows path, so both readings are searched. */
sb_str masker_apply(struct masker *masker, const struct mask *mask, sb_str text)
{
    unsigned clues = mask->clues ? ready_clues(text, mask->clues) : 0;

    if (!(clues || mask->has_own_pattern) || digest_is_hash(text))
        return (sb_str){0};
    find_all(masker, mask, clues, text, NULL);
    if (unescape(text, masker->plain, masker->origins))
        find_all(masker, mask, clues, sb_text_view(masker->plain),
                 (const uint32_t *)masker->origins->data);
    if (masker->matches->len == 0)
        return (sb_str){0};
    sb_str result = put_marks(masker, text);

    g_array_set_size(masker->matches, 0);
    return result;
}
