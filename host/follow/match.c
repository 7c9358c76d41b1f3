#include "follow/match.h"

enum {
    COMPARED_BYTES = 16 << 10
};

struct comparison {
    struct survey *survey;
    GPtrArray *candidates; /* Those that agree with the file so far, and go on. */
    uint64_t round;
    struct match best;
    struct match alike; /* One of those that agreed for longest. */
};

static struct point earlier_end(const struct comparison *comparison, const struct content *content)
{
    return content->earlier_round == comparison->round ? content->earlier_end : (struct point){0};
}

static void note_alike(struct comparison *comparison, struct content *content, struct point shared)
{
    if (shared.offset > comparison->alike.shared.offset || content->holder)
        comparison->alike = (struct match){RELATION_ALIKE, content, shared};
}

/* Takes note of the candidates that end here, and drops those that the file has left.
 * Returns the next offset at which one ends. */
static uint64_t sift(struct comparison *comparison)
{
    const GArray *passed = comparison->survey->checkpoints;
    guint last = passed->len - 1;
    struct point at = comparison->survey->at;
    GPtrArray *candidates = comparison->candidates;
    uint64_t next = UINT64_MAX;
    guint kept = 0;

    for (guint i = 0; i < candidates->len; i++) {
        struct content *content = candidates->pdata[i];
        struct point earlier = earlier_end(comparison, content);

        if (content->checkpoints->len <= last ||
            !point_equal(g_array_index(content->checkpoints, struct point, last),
                         g_array_index(passed, struct point, last)))
            continue;
        note_alike(comparison, content, g_array_index(passed, struct point, last));
        if (point_equal(content->end, at))
            comparison->best = (struct match){RELATION_WHOLE, content, at};
        else if (point_equal(earlier, at) && comparison->best.shared.offset < at.offset)
            comparison->best = (struct match){RELATION_FORK, content, at};
        if (content->end.offset <= at.offset)
            continue;
        candidates->pdata[kept++] = content;
        next = MIN(next, earlier.offset > at.offset ? earlier.offset : content->end.offset);
    }
    g_ptr_array_set_size(candidates, (int)kept);
    return next;
}

/* The file has ended before the content. What lies past its last checkpoint can only be
 * compared with a file that has the content. False if that differs. */
static bool is_part(const struct survey *survey, const struct content *content, bool *is_presumed)
{
    const GArray *passed = survey->checkpoints;
    const struct followed *holder = content->holder;
    uint64_t length = survey->whole.offset;

    *is_presumed = g_array_index(passed, struct point, passed->len - 1).offset < length;
    if (!*is_presumed)
        return true;
    if (content->checkpoints->len > passed->len &&
        g_array_index(content->checkpoints, struct point, passed->len).offset <= length)
        return false;
    if (!holder)
        return true;
    AUTO_VIEW original = files_view(holder);
    uint32_t sample;

    if (!view_sample(&original, length, &sample) ||
        !(original.decompressor || view_has_sample(&original, holder->held.offset, holder->sample)))
        return true;
    *is_presumed = false;
    return view_has_sample(survey->view, length, sample);
}

static struct match compare(struct survey *survey, GPtrArray *candidates, uint64_t round)
{
    struct comparison comparison = {survey, candidates, round};
    uint64_t next = sift(&comparison);

    while (candidates->len > 0 && survey_advance(survey, next) != SURVEY_END)
        next = sift(&comparison);
    if (comparison.best.relation == RELATION_WHOLE &&
        comparison.best.shared.offset >= survey->whole.offset)
        return comparison.best;
    for (guint i = 0; i < candidates->len && survey->whole.offset > 0; i++) {
        struct match part = {RELATION_PART, candidates->pdata[i], survey->whole};

        if (is_part(survey, part.content, &part.is_presumed))
            return part;
    }
    return comparison.best.relation == RELATION_NONE ? comparison.alike : comparison.best;
}

struct match match_any(const struct catalog *catalog, struct view *view, uint64_t round)
{
    AUTO_SURVEY survey = survey_start(view, (struct point){0}, NULL);

    if (survey_advance(&survey, UINT64_MAX) != SURVEY_CHECKPOINT)
        return (struct match){0};
    GPtrArray *alike = g_hash_table_lookup(catalog->by_opening, &survey.at.sum);
    g_autoptr(GPtrArray) candidates = alike ? g_ptr_array_copy(alike, NULL, NULL) : NULL;

    return alike ? compare(&survey, candidates, round) : (struct match){0};
}

struct match match_one(struct content *content, struct view *view, struct point start)
{
    AUTO_SURVEY survey = survey_start(view, start, content->checkpoints);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();

    g_ptr_array_add(candidates, content);
    return compare(&survey, candidates, UINT64_MAX);
}

/* The end of the last line that both have alike, from `offset` up to `end`. */
static uint64_t compare_texts(struct view *ours, struct view *theirs, uint64_t offset, uint64_t end)
{
    char our_text[COMPARED_BYTES];
    char their_text[COMPARED_BYTES];
    uint64_t line_end = offset;

    while (offset < end) {
        size_t len = view_read(ours, our_text, MIN(sizeof our_text, end - offset), offset);
        size_t same = 0;

        len = view_read(theirs, their_text, len, offset);
        for (; same < len && our_text[same] == their_text[same]; same++) {
            if (our_text[same] == '\n')
                line_end = offset + same + 1;
        }
        if (same < sizeof our_text)
            break;
        offset += same;
    }
    return line_end;
}

struct point match_last_shared(struct match match, struct view *view)
{
    const struct followed *holder = match.content->holder;

    if (!holder)
        return match.shared;
    AUTO_VIEW original = files_view(holder);
    AUTO_SURVEY survey = survey_start(view, match.shared, match.content->checkpoints);

    if (!original.decompressor && !view_has_sample(&original, holder->held.offset, holder->sample))
        return match.shared;
    uint64_t end = compare_texts(view, &original, match.shared.offset, holder->held.offset);

    while (survey_advance(&survey, end) == SURVEY_CHECKPOINT)
        ;
    return survey.at.offset == end ? survey.at : match.shared;
}

enum likeness {
    LIKENESS_NONE,
    LIKENESS_NAME,
    LIKENESS_INODE
};

static enum likeness likeness(const struct content *content, const struct followed *file)
{
    if (content->old_inode == file->id.inode)
        return LIKENESS_INODE;
    return g_str_has_suffix(content->home, strrchr(file->path, '/')) ? LIKENESS_NAME
                                                                     : LIKENESS_NONE;
}

struct content *match_unsurveyed(const struct catalog *catalog, const struct followed *file,
                                 struct view *view)
{
    struct content *best = NULL;

    for (int wanted = LIKENESS_INODE; !best && wanted >= LIKENESS_NONE; wanted--) {
        for (guint i = 0; i < catalog->unsurveyed->len; i++) {
            struct content *content = catalog->unsurveyed->pdata[i];
            uint64_t length = content->synced.offset;
            /* Any file fits one of which nothing was read, and inodes are used again. */
            bool has_proof = length > 0 || (wanted == LIKENESS_INODE && file->role > ROLE_STRAY);

            if ((int)likeness(content, file) == wanted && has_proof &&
                (!best || length > best->synced.offset) &&
                view_has_sample(view, length, content->old_sample))
                best = content;
        }
    }
    return best;
}
