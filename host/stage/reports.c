/* The calls that are remembered, and the amendments that change them. */
#include "stage/calls.h"

#include <signalbus/format.h>
#include <signalbus/text.h>

const struct record *form_pack_in(GString *room, const struct event *event)
{
    sb_text_end(room, room->str);
    record_append(room, event);
    return (const struct record *)room->str;
}

const struct record *form_pack(struct calls *calls, const struct event *event)
{
    return form_pack_in(calls->packed[0], event);
}

bool form_differs(struct calls *calls, const struct record *form, const struct event *was)
{
    const struct record *old = form_pack_in(calls->packed[1], was);

    return form->size != old->size || form->flags != old->flags ||
           memcmp(form + 1, old + 1, form->size - sizeof *form) != 0;
}

uint32_t form_store(struct recent *table, const struct record *form)
{
    uint32_t ref = 0;

    if (form->size <= LARGEST_FORM)
        memcpy(recent_add_room(table, form->size, &ref), form, form->size);
    return ref;
}

void amendment_add(struct calls *calls, sb_str service, uint32_t revision, const struct event *was,
                   const struct event *now)
{
    const sb_event *form = was ? &was->base : &now->base;
    char id[2 * SB_FORMAT_MAX];
    char *end = sb_format_key(id, form->key);
    struct event event;

    *end++ = '.';
    end = sb_format_uint(end, revision);
    event_init(&event, SB_KIND_AMENDMENT);
    event.base.id = (sb_str){id, (size_t)(end - id)};
    event.base.ts_ns = form->ts_ns;
    event.base.flags = SB_EVENT_TS_GIVEN;
    event.base.service = service;
    event.amendment.was = was ? &was->base : NULL;
    event.amendment.now = now ? &now->base : NULL;
    event.amendment.revision = revision;
    event.amendment.amends = form->id;
    event.hops = was ? was->hops : now->hops;
    event_key_from_id(&event);
    record_append(calls->passage->added, &event);
}

struct report *report_find(const struct calls *calls, sb_key key)
{
    return recent_find(&calls->history, key.low);
}

struct report *report_lead(const struct calls *calls, const struct report *copy)
{
    return copy ? recent_at(&calls->history, copy->lead) : NULL;
}

static const struct record *first_form(const struct report *lead)
{
    return (const struct record *)(lead + 1);
}

/* A later form is younger than its report, and so is never gone before it. */
const struct record *report_form(const struct calls *calls, const struct report *lead)
{
    return lead->form ? recent_at(&calls->history, lead->form) : first_form(lead);
}

static struct report *add(struct calls *calls, const struct record *record,
                          const struct call_note *note, size_t form_size)
{
    struct span *span = note->is_traced ? span_add(calls, &note->link, record->kind) : NULL;
    struct report *report =
        recent_add(&calls->history, record->key.low, sizeof *report + form_size);

    *report = (struct report){
        .entry = report->entry,
        .start_ns = note->start_ns,
        .end_ns = record->ts_ns,
        .reporter = note->identity.reporter,
        .lead = report->entry.ref,
        .span = span ? span->entry.ref : 0,
        .kind = record->kind,
    };
    if (span && span->kind == record->kind && !span->item) {
        HISTORY_CHANGE(calls, span);
        span->item = report->entry.ref;
    }
    copies_index(calls, report, &note->identity);
    return report;
}

struct report *report_add_lead(struct calls *calls, const struct record *form,
                               const struct call_note *note, struct run *run)
{
    run_count(calls, run, form, note);
    if (!note->is_remembered || form->size > LARGEST_FORM)
        return NULL;
    struct report *lead = add(calls, form, note, form->size);

    memcpy(lead + 1, form, form->size);
    lead->is_shown = true;
    lead->run = run ? run->entry.ref : 0;
    run_add_member(calls, run, lead);
    return lead;
}

struct report *report_add_copy(struct calls *calls, const struct record *record,
                               const struct call_note *note, struct report *lead)
{
    struct report *copy = add(calls, record, note, 0);

    report_regroup(calls, copy, lead);
    return copy;
}

void report_add_late(struct calls *calls, const struct record *record, const struct call_note *note)
{
    struct call_note unfindable = *note;
    struct run *run = kind_is_model_call(record->kind) ? run_open(calls, note->run, record) : NULL;

    if (run) {
        RUN_CHANGE(calls, run);
        run->lacks_calls = true;
        run_mark_stale(calls, run);
    }
    unfindable.identity = (struct identity){0};
    struct report *late = report_add_lead(calls, record, &unfindable, NULL);
    if (late) {
        late->is_shown = false;
        late->is_late = true;
    }
}

void report_regroup(struct calls *calls, struct report *loser, struct report *lead)
{
    struct report *last = loser;

    REPORT_FOR_EACH_COPY (copy, calls, loser) {
        HISTORY_CHANGE(calls, copy);
        copy->lead = lead->entry.ref;
        last = copy;
    }
    HISTORY_CHANGE(calls, lead);
    last->next_copy = lead->next_copy;
    lead->next_copy = loser->entry.ref;
}

static void replace(struct calls *calls, struct report *lead, const struct event *was,
                    const struct event *now, const struct record *form, struct run *run)
{
    struct run *former = run_at(calls, lead->run);
    struct call_note note;

    if (was)
        run_uncount(calls, former, was);
    HISTORY_CHANGE(calls, lead);
    lead->is_shown = now != NULL;
    lead->run = now && run ? run->entry.ref : 0;
    if (!now)
        return;
    lead->form = form_store(&calls->history, form);
    if (call_note_take(now, &note))
        run_count(calls, run, form, &note);
    if (run != former)
        run_add_member(calls, run, lead);
}

static const struct event *read_shown(struct calls *calls, const struct report *lead)
{
    return lead->is_shown ? draft_read(&calls->was, report_form(calls, lead)) : NULL;
}

void report_replace(struct calls *calls, struct report *lead, const struct record *form,
                    struct run *run)
{
    if (!form || form->size <= LARGEST_FORM)
        replace(calls, lead, read_shown(calls, lead), form ? draft_read(&calls->now, form) : NULL,
                form, run);
}

static sb_str first_service(struct calls *calls, const struct report *lead, const struct event *was)
{
    if (was && !lead->form)
        return was->base.service;
    return draft_read(&calls->owner, first_form(lead))->base.service;
}

void report_amend(struct calls *calls, struct report *lead, const struct event *now,
                  struct run *run)
{
    const struct event *was = read_shown(calls, lead);
    const struct record *form = now ? form_pack(calls, now) : NULL;
    bool differs = was && now ? form_differs(calls, form, was) : was || now;

    if (now && form->size > LARGEST_FORM)
        return;
    if (differs) {
        HISTORY_CHANGE(calls, lead);
        lead->revision = MAX(lead->revision + 1, lead->input_revision);
        amendment_add(calls, first_service(calls, lead, was), lead->revision, was, now);
    }
    if (differs || (now && (now->traits != was->traits || run != run_at(calls, lead->run))))
        replace(calls, lead, was, now, form, run);
}

void report_settle(struct calls *calls, struct report *lead)
{
    struct draft *now = &calls->now;
    struct run *run = owner_apply(calls, &now->event, now->labels, owner_of_call(calls, lead).run,
                                  run_at(calls, lead->run));

    report_amend(calls, lead, &now->event, run);
}
