/* An amendment that comes as input, from an archive or an edge host, is a newer version of one
 * copy. It is not passed on: what it changes here is told in an amendment of our own. Only when its
 * event has been forgotten does it go through as it is, which totals can still apply. */
#include "stage/calls.h"
#include "stage/merge.h"

/* The content of a MEMO_VERSION. */
struct __attribute__((packed)) version {
    uint32_t revision;
    uint8_t kind;
    uint8_t is_withdrawn;
};

/* An amendment may come as two halves: one takes the old form away, and one brings the new. */
static bool is_newer(struct version version, uint32_t revision, bool is_withdrawn)
{
    return version.revision > revision ||
           (version.revision == revision && is_withdrawn && !version.is_withdrawn);
}

static void add_memo(struct calls *calls, sb_key key, struct version version)
{
    memo_append(calls->passage->added, MEMO_VERSION, key,
                (sb_str){(const char *)&version, sizeof version});
}

static void set_version(struct calls *calls, sb_key key, struct version version)
{
    bool is_run = version.kind == SB_KIND_AGENT_RUN_COMPLETE;
    struct run *run = is_run ? run_find(calls, key) : NULL;
    struct report *copy = is_run ? NULL : report_find(calls, key);

    if (run) {
        RUN_CHANGE(calls, run);
        run->input_revision = version.revision;
        run->is_withdrawn = version.is_withdrawn;
    } else if (copy) {
        HISTORY_CHANGE(calls, copy);
        copy->input_revision = version.revision;
        copy->is_withdrawn = version.is_withdrawn;
    }
}

void version_recall(struct calls *calls, const struct record *memo)
{
    sb_str content = memo_content(memo);

    if (content.len == sizeof(struct version))
        set_version(calls, memo->key, *(const struct version *)content.ptr);
}

static bool is_all_withdrawn(const struct calls *calls, const struct report *lead)
{
    REPORT_FOR_EACH_COPY (copy, calls, lead) {
        if (!copy->is_withdrawn)
            return false;
    }
    return true;
}

static void update_call(struct calls *calls, struct report *copy, const struct event *amendment)
{
    struct report *lead = report_lead(calls, copy);
    const struct event *now = (const struct event *)amendment->amendment.now;
    const struct record *old = report_form(calls, lead);
    struct call_note note;

    if (lead->is_late)
        return;
    if (!now) {
        if (is_all_withdrawn(calls, lead))
            report_amend(calls, lead, NULL, NULL);
        return;
    }
    if (lead->next_copy) {
        draft_read(&calls->now, old);
        merge_copies(&calls->now.event, calls->now.labels, now, MERGE_NEWER,
                     calls->passage->pricer);
    } else {
        draft_read(&calls->now, (const struct record *)amendment->packed_forms[1].ptr);
        calls->now.event.base.ts_ns = old->ts_ns;
    }
    report_settle(calls, lead);
    if (call_note_take(now, &note) && note.is_remembered) {
        copies_index(calls, copy, &note.identity);
        copies_unite(calls, copy, now, &note);
    }
}

void version_admit(struct calls *calls)
{
    struct passage *passage = calls->passage;
    struct event *event = passage_event(passage);
    const sb_amendment *amendment = &event->amendment;

    if (!record_read_forms(event, calls->forms))
        return;
    const sb_event *form = amendment->now ? amendment->now : amendment->was;
    struct version version = {(uint32_t)MIN(amendment->revision, INT32_MAX), (uint8_t)form->kind,
                              !amendment->now};
    bool is_run = form->kind == SB_KIND_AGENT_RUN_COMPLETE;
    struct run *run = is_run ? run_find(calls, form->key) : NULL;
    struct report *copy = is_run ? NULL : report_find(calls, form->key);

    bool is_known = run ? run_form(calls, run) != NULL : copy && report_lead(calls, copy);
    if (!is_known)
        return;
    passage->is_duplicate = run ? !is_newer(version, run->input_revision, run->is_withdrawn)
                                : !is_newer(version, copy->input_revision, copy->is_withdrawn);
    if (passage->is_duplicate)
        return;
    passage->is_withheld = true;
    set_version(calls, form->key, version);
    if (run)
        run_settle(calls, run, (const struct record *)event->packed_forms[1].ptr);
    else
        update_call(calls, copy, event);
    add_memo(calls, form->key, version);
}
