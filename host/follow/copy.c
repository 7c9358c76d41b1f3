#include "follow/copy.h"

enum {
    /* One line in common is a header, and says nothing of where a file came from. */
    LEAST_FORK_LINES = 2
};

static bool has_other_writer(const struct followed *file, const struct content *content)
{
    return !content_is_lost(content) && content->holder != file &&
           content->holder->role == ROLE_MATCHED;
}

/* Whether the file was seen to hold the lines in common as a copy. At the content's home they
 * may be a backup that was put back. */
static bool was_seen_as_copy(const struct followed *file, struct match match)
{
    return match.relation == RELATION_FORK &&
           (!file->is_doubtful || g_str_equal(file->path, match.content->home));
}

/* Two writers do not write the same lines at the same times. */
static bool times_show_copy(const struct followed *file, struct view *view, struct match match,
                            struct point shared)
{
    const struct content *content = match.content;
    struct ending ending = {0};

    /* Nothing else would deliver them. */
    if (!content->holder && content->appended.offset < shared.offset)
        return false;
    ending_extend(&ending, view, 0, shared.offset);
    return ending_is_timed(&ending) &&
           (ending_spans_time(&ending) || was_seen_as_copy(file, match));
}

struct match copy_or_header(const struct followed *file, struct view *view, struct match match)
{
    const struct point *opening = &g_array_index(match.content->checkpoints, struct point, 0);

    /* Events that span lines may not end where the two part. */
    if (match.shared.lines == 0 || opening->lines > 0)
        return (struct match){0};
    struct point shared = match_last_shared(match, view);
    bool may_be_header =
        match.shared.lines <= MOST_HEADER_LINES && has_other_writer(file, match.content);

    if (shared.lines < LEAST_FORK_LINES)
        return (struct match){0};
    if (times_show_copy(file, view, match, shared))
        return (struct match){RELATION_FORK, match.content, shared};
    if (was_seen_as_copy(file, match) && match.shared.lines >= LEAST_FORK_LINES && !may_be_header)
        return match;
    return (struct match){RELATION_ALIKE, match.content, shared};
}
