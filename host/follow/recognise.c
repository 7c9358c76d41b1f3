/* Decides which content a file holds, and adds to that what the file has beyond it. */
#include "base/hash.h"
#include "follow/copy.h"
#include "follow/edit.h"
#include "follow/internal.h"

#include <inttypes.h>

enum {
    /* Programs copy at least this much at a time. */
    LEAST_COPY_BYTES = 4096,
    /* Nothing is decoded during this survey. Further steps are looked ahead to. */
    FIRST_STEP_BYTES = 4 << 20,
    /* A rewrite in place has ended after so long a pause, or else is a busy log's new start. */
    REWRITE_PAUSE_MS = 500,
    LONGEST_REWRITE_MS = 10000,
    DOCUMENT_HEAD_BYTES = 256,
};

/* One look at a file. */
struct visit {
    struct follower *follower;
    struct followed *file;
    struct view view;
};

static bool begin(struct visit *visit, struct follower *follower, struct followed *file)
{
    *visit = (struct visit){follower, file, files_view(file)};
    return visit->view.fd >= 0;
}

static void end(struct visit *visit)
{
    int cause = visit->view.error;

    if (cause && cause != ENOENT)
        log_complain(&visit->follower->complaint, "cannot follow %s: %s", visit->file->path,
                     decompressor_strerror(cause));
    view_close(&visit->view);
}

/* Until the file changes, it need not be surveyed again. */
static void note_surveyed(struct visit *visit)
{
    struct followed *file = visit->file;

    if (file_is_unchanged(file, &visit->view.info) ||
        (visit->view.error && !visit->view.decompressor))
        return;
    file->size = (uint64_t)visit->view.info.st_size;
    file->modified_ns = file_modified_ns(&visit->view.info);
    files_touch(&visit->follower->known.files, file);
}

/* False, and nothing changes, if the file was rewritten during the visit. */
static bool hold(struct visit *visit, struct content *content, struct point held)
{
    struct files *files = &visit->follower->known.files;
    struct followed *file = visit->file;
    uint32_t sample = 0;

    if (!(visit->view.decompressor || view_sample(&visit->view, held.offset, &sample)) ||
        view_was_rewritten(&visit->view)) {
        files_enqueue(files, file);
        return false;
    }
    if (file->content != content)
        file_let_go(file);
    file->content = content;
    file->held = held;
    file->sample = sample;
    file->is_presumed = false;
    files_touch(files, file);
    return true;
}

static void record_survey(struct visit *visit, struct content *content, const struct survey *survey)
{
    struct follower *follower = visit->follower;

    if (content->earlier_round != follower->round)
        content->earlier_end = content->end;
    content->earlier_round = follower->round;
    follower->must_save |= content->holder != visit->file;
    content->holder = visit->file;
    ending_extend(&content->ending, &visit->view, content->end.offset, survey->whole.offset);
    catalog_set_end(&follower->known.catalog, content, survey->whole,
                    checkpoints_up_to(survey->checkpoints, survey->whole.offset));
    catalog_touch(&follower->known.catalog, content);
}

static void finish_survey(struct visit *visit, bool has_more)
{
    if (has_more)
        files_enqueue(&visit->follower->known.files, visit->file);
    else
        note_surveyed(visit);
}

static void extend_by(struct visit *visit, struct content *content, const struct survey *survey,
                      bool has_more)
{
    struct followed *file = visit->file;
    bool has_grown = survey->whole.offset > content->end.offset;
    bool is_news = has_grown || file->content != content || !point_equal(file->held, content->end);

    if (survey->whole.offset > 0 && is_news && !hold(visit, content, survey->whole))
        return;
    file->is_doubtful = false;
    if (file->role != ROLE_MATCHED && !has_more && survey->at.offset > survey->whole.offset)
        log_complain(&visit->follower->complaint,
                     "%s was rotated in the middle of a line, which counts only once it is whole",
                     file->path);
    if (has_grown)
        record_survey(visit, content, survey);
    else if (survey->whole.offset > 0 && content_is_lost(content))
        content->holder = file;
    finish_survey(visit, has_more);
}

/* For a file that has all of `content`. */
static void extend(struct visit *visit, struct content *content)
{
    AUTO_SURVEY survey = survey_start(&visit->view, content->end, content->checkpoints);
    bool has_more = survey_step(&survey, FIRST_STEP_BYTES);

    extend_by(visit, content, &survey, has_more);
}

/* The file's own content, which begins as `parent` does up to `shared`, or is all new.
 * What lies before `first` was delivered already. */
static void start_content(struct visit *visit, const struct content *parent, struct point shared,
                          struct position first)
{
    struct knowledge *known = &visit->follower->known;
    AUTO_SURVEY survey = survey_start(&visit->view, shared, parent ? parent->checkpoints : NULL);
    bool has_more = survey_step(&survey, FIRST_STEP_BYTES);

    file_let_go(visit->file);
    if (survey.whole.offset == 0)
        note_surveyed(visit);
    if (survey.whole.offset == 0 || !hold(visit, NULL, survey.whole))
        return;
    /* The release that wrote version 1 read such a file before it was compressed. */
    if (visit->view.decompressor && file_modified_ns(&visit->view.info) <= known->migrated_ns)
        first = (struct position){survey.whole.offset, survey.whole.lines};
    struct content *content = catalog_get(&known->catalog, hash_random());
    content->home = g_strdup(visit->file->path);
    position_assign(&content->synced, &first);
    position_assign(&content->appended, &first);
    g_hash_table_remove(known->files.predecessors, visit->file->path);
    visit->file->content = content;
    record_survey(visit, content, &survey);
    finish_survey(visit, has_more);
}

/* Whether an editor may be writing the file anew, and not have come to the old ending yet. */
static bool may_be_half_saved(const struct visit *visit, const struct content *before)
{
    const struct predecessor *left =
        g_hash_table_lookup(visit->follower->known.files.predecessors, visit->file->path);
    int64_t pause_ms = (clock_wall_ns() - file_modified_ns(&visit->view.info)) / 1000000;

    return left->rewritten_ms && !edit_was_rotated(before) &&
           before->end.offset >= LEAST_COPY_BYTES && pause_ms < REWRITE_PAUSE_MS &&
           clock_ms() - left->rewritten_ms < LONGEST_REWRITE_MS;
}

/* Where a file is read on from that has `parent` up to `shared`. */
static struct position position_in_copy(const struct content *parent, struct point shared)
{
    struct position first = {shared.offset, shared.lines, parent->appended.in_array};

    if (parent->appended.format_state || parent->appended.offset == 0)
        first.format_state =
            g_bytes_new_static(FORMAT_STATE_WITHHELD, strlen(FORMAT_STATE_WITHHELD));
    return first;
}

/* If the file is an edited form of `before`, moves `first` on past what was delivered. */
static bool skip_edited(struct visit *visit, const struct content *before, struct match match,
                        struct position *first)
{
    struct point position;
    bool is_sure = edit_find_position(before, &visit->view, &position);

    if (!is_sure && !(match.content == before && !may_be_half_saved(visit, before) &&
                      edit_find_last_unchanged(before, &visit->view, match.shared, &position)))
        return false;
    if (position.offset <= first->offset)
        return false;
    log_line("follow: %s was edited, and is read on after line %" PRIu64 "%s", visit->file->path,
             position.lines,
             is_sure ? "" : "; lines after it that were only changed count a second time");
    position_assign(first, &before->appended);
    first->offset = position.offset;
    first->lines = position.lines;
    return true;
}

/* Says what was decided about a file that may repeat lines. */
static void report_start(const struct visit *visit, const struct content *before,
                         struct match match)
{
    const struct followed *other = match.content ? match.content->holder : NULL;

    if (match.relation == RELATION_FORK)
        log_line("follow: %s is taken for a copy of what %s held up to line %" PRIu64
                 ", and is read on from there",
                 visit->file->path, match.content->home, match.shared.lines);
    else if (other)
        log_line("follow: %s starts with the same %" PRIu64 " lines as %s, and no times in them "
                 "show that it is a copy; they count in both",
                 visit->file->path, match.shared.lines, other->path);
    else if (before && !before->holder && !before->appended.format_state)
        log_line("follow: %s no longer has the lines that were read, and is read from its start",
                 visit->file->path);
}

/* For a file that goes on with no known content. */
static void start_new_or_edited(struct visit *visit, struct match match)
{
    struct knowledge *known = &visit->follower->known;
    struct followed *file = visit->file;
    const struct content *before = knowledge_content_before(known, file->path);
    bool may_be_edited =
        before && (!file->content || file->is_presumed || file->held.offset >= LEAST_COPY_BYTES);

    /* The search comes first, since the old file may be found with more lines. */
    if (may_be_edited && visit->follower->searched_round != visit->follower->round &&
        g_hash_table_contains(known->files.vacated, file->path)) {
        files_enqueue(&known->files, file);
        return;
    }
    struct match parent = match.relation == RELATION_FORK ? match : (struct match){0};
    struct position first =
        parent.content ? position_in_copy(parent.content, parent.shared) : (struct position){0};
    bool is_edited = may_be_edited && skip_edited(visit, before, match, &first);

    /* One that is half saved is not noted as surveyed, so the next scan queues it again. */
    if (is_edited || !may_be_edited || !may_be_half_saved(visit, before)) {
        start_content(visit, parent.content, parent.shared, first);
        if (!is_edited && file->content)
            report_start(visit, before, match);
    }
    g_bytes_unref(first.format_state);
}

/* It cannot be read on from its middle, and need not be, since all its events have ids. */
static bool is_session_document(struct visit *visit)
{
    char start[DOCUMENT_HEAD_BYTES];

    return session_is_document((sb_str){start, view_read(&visit->view, start, sizeof start, 0)});
}

static void refuse_output(struct visit *visit)
{
    log_complain(&visit->follower->complaint,
                 "not following %s: a plugin wrote it, and would be fed its own output",
                 visit->file->path);
    file_let_go(visit->file);
    note_surveyed(visit);
}

static bool still_holds(struct visit *visit)
{
    const struct followed *file = visit->file;

    if (visit->view.decompressor)
        return file_is_unchanged(file, &visit->view.info);
    return view_has_sample(&visit->view, file->held.offset, file->sample);
}

static void lose_content(struct visit *visit)
{
    struct follower *follower = visit->follower;
    struct followed *file = visit->file;

    follower->has_loss |= file->content->holder == file;
    if (follower->round > 1)
        file->waiting_size = 0;
    files_vacate(&follower->known.files, file);
    file_let_go(file);
    files_touch(&follower->known.files, file);
}

/* A log that was empty has no content to lose, yet it may have been filled and truncated unseen. */
static void search_if_changed_while_empty(struct visit *visit)
{
    const struct followed *file = visit->file;
    bool was_empty = file->modified_ns != 0 && !file->content;

    if (file->role == ROLE_MATCHED && was_empty && !file_is_unchanged(file, &visit->view.info))
        files_vacate(&visit->follower->known.files, file);
}

bool recognise_quickly(struct follower *follower, struct followed *file)
{
    __attribute__((cleanup(end))) struct visit visit;

    if (!begin(&visit, follower, file))
        return true;
    search_if_changed_while_empty(&visit);
    if (!file->content || outputs_have_inode(&follower->known.outputs, file->id))
        return false;
    if (!still_holds(&visit)) {
        if (!visit.view.error)
            lose_content(&visit);
        return visit.view.error != 0;
    }
    bool is_at_end = !file->is_presumed && point_equal(file->held, file->content->end);
    if (is_at_end && !visit.view.decompressor)
        extend(&visit, file->content);
    return is_at_end || visit.view.decompressor || file_is_unchanged(file, &visit.view.info);
}

/* A short file that grows line by line where the original began is being written, not copied. */
static bool is_written_again(const struct followed *file, struct match match)
{
    return file->is_doubtful && match.content && match.content == file->content &&
           match.shared.offset > file->held.offset && match.shared.offset < LEAST_COPY_BYTES &&
           g_str_equal(file->path, match.content->home);
}

static struct match best_match(struct visit *visit)
{
    const struct follower *follower = visit->follower;
    const struct followed *file = visit->file;
    bool is_sure = file->content && !file->is_presumed;
    struct match match = {0};

    if (is_sure)
        match = match_one(file->content, &visit->view, file->held);
    if (match.relation <= RELATION_ALIKE)
        match = match_any(&follower->known.catalog, &visit->view, follower->round);
    if (is_sure && (match.relation == RELATION_ALIKE || match.shared.offset < file->held.offset))
        match = (struct match){RELATION_FORK, file->content, file->held};
    if (match.relation == RELATION_FORK || match.relation == RELATION_ALIKE)
        return copy_or_header(file, &visit->view, match);
    return is_written_again(file, match) ? (struct match){0} : match;
}

static void hold_part(struct visit *visit, struct match match)
{
    bool is_doubtful = visit->file->content != match.content &&
                       !point_equal(match.shared, match.content->earlier_end);
    bool was_presumed = visit->file->is_presumed;

    if (!hold(visit, match.content, match.shared))
        return;
    if (match.is_presumed && !was_presumed && !g_str_equal(visit->file->path, match.content->home))
        log_line("follow: %s is taken for a copy of the start of %s, which is no longer there to "
                 "compare its last lines with",
                 visit->file->path, match.content->home);
    visit->file->is_presumed = match.is_presumed;
    visit->file->is_doubtful |= is_doubtful;
    note_surveyed(visit);
}

/* A file that no pattern names may stand in for a lost one, but not outdo a live one. */
static bool may_extend(struct visit *visit, struct match match)
{
    char next;

    return visit->file->role > ROLE_STRAY || visit->file->content ||
           content_is_lost(match.content) ||
           view_read(&visit->view, &next, 1, match.shared.offset) == 0;
}

void recognise(struct follower *follower, struct followed *file)
{
    __attribute__((cleanup(end))) struct visit visit;

    if (!begin(&visit, follower, file))
        return;
    if (outputs_have_inode(&follower->known.outputs, file->id)) {
        refuse_output(&visit);
        return;
    }
    search_if_changed_while_empty(&visit);
    struct content *old =
        file->content ? NULL : match_unsurveyed(&follower->known.catalog, file, &visit.view);
    struct match match = old ? (struct match){RELATION_WHOLE, old} : best_match(&visit);
    bool may_start = file->role > ROLE_STRAY || file->content;

    if (match.relation == RELATION_PART) {
        hold_part(&visit, match);
    } else if (match.relation == RELATION_WHOLE && may_extend(&visit, match)) {
        extend(&visit, match.content);
    } else if (!may_start || visit.view.error) {
        note_surveyed(&visit);
    } else if (outputs_have_first_line(&follower->known.outputs, &visit.view)) {
        refuse_output(&visit);
    } else if (is_session_document(&visit)) {
        start_content(&visit, NULL, (struct point){0}, (struct position){0});
    } else {
        start_new_or_edited(&visit, match);
    }
}

struct lookahead {
    struct visit visit;
    struct survey survey;
    bool has_more;
    pthread_t thread;
};

static void *look_ahead(void *data)
{
    struct lookahead *ahead = data;

    ahead->has_more = survey_step(&ahead->survey, ahead->visit.follower->step_bytes);
    return NULL;
}

static void lookahead_free(struct lookahead *ahead)
{
    survey_clear(&ahead->survey);
    end(&ahead->visit);
    g_free(ahead);
}

struct lookahead *lookahead_start(struct follower *follower, struct followed *file)
{
    const struct content *content = file->content;

    if (!file->is_queued || !content || content->holder != file)
        return NULL;
    struct lookahead *ahead = g_new(struct lookahead, 1);
    bool is_open = begin(&ahead->visit, follower, file);

    ahead->survey = survey_start(&ahead->visit.view, content->end, content->checkpoints);
    if (is_open && !ahead->visit.view.decompressor &&
        pthread_create(&ahead->thread, NULL, look_ahead, ahead) == 0)
        return ahead;
    lookahead_free(ahead);
    return NULL;
}

void lookahead_finish(struct lookahead *ahead)
{
    if (!ahead)
        return;
    pthread_join(ahead->thread, NULL);
    if (still_holds(&ahead->visit))
        extend_by(&ahead->visit, ahead->visit.file->content, &ahead->survey, ahead->has_more);
    lookahead_free(ahead);
}
