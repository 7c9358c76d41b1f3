#include "stage/stages.h"

#include "base/error.h"
#include "common/clock.h"
#include "event/link.h"

#include <signalbus/text.h>

static void give_time(const struct stage_tools *tools, struct event *event)
{
    if (!(event->base.flags & SB_EVENT_TS_GIVEN))
        event->base.ts_ns = tools->arrival_ns;
}

/* A dropped event leaves a memo with nothing of its content. By its key, the later events of a file
 * keep theirs; and by its link, the spans under it still find their run. */
G_GNUC_NO_INLINE static void leave_memo(struct event *event)
{
    const sb_event *base = &event->base;
    bool has_link = EVENT_AMENDED_KINDS & 1U << base->kind && base->span_id.len > 0;
    struct span_link link =
        span_link_of(base->service, base->trace_id, base->span_id, base->parent_span_id);

    event_key_from_id(event);
    sb_key key = base->key;
    event_init_memo(event, MEMO_LINKS,
                    (sb_str){memcpy(event->note, &link, sizeof link), has_link ? sizeof link : 0});
    event->base.key = key;
}

/* A stand-in has been through it as the form of its amendment. */
static void transform(const struct stage_tools *tools, struct event *event)
{
    if (tools->transformer && !event->is_stand_in && !transformer_apply(tools->transformer, event))
        leave_memo(event);
}

static void give_price(const struct stage_tools *tools, struct event *event)
{
    pricer_apply(tools->pricer, event);
}

static void give_key(const struct stage_tools *tools, struct event *event)
{
    event_key_from_id(event);
}

enum {
    PLAIN_KINDS = BATCH_ALL_KINDS & ~(1 << SB_KIND_AMENDMENT),
    COSTED_KINDS = 1 << SB_KIND_MODEL_CALL_COMPLETE | 1 << SB_KIND_AGENT_RUN_COMPLETE
};

static const struct stage *const list[] = {
    &(const struct stage){BATCH_ALL_KINDS, .prepare = give_time},
    &(const struct stage){PLAIN_KINDS, .prepare = transform},
    &(const struct stage){COSTED_KINDS, .prepare = give_price},
    &(const struct stage){BATCH_ALL_KINDS, .prepare = give_key},
    &stage_fingerprints,
    &stage_deduplicate,
    &stage_calls,
    &stage_cost_quality,
};

enum {
    STAGE_COUNT = G_N_ELEMENTS(list),
    NOTE_ALIGNMENT = 8,
    KEPT_BUFFER = 1 << 20
};

/* These two loops run for each event. Unrolled, they become direct calls. */
#define UNROLLED _Pragma("GCC unroll 16")

struct stages {
    void *states[STAGE_COUNT];
    GString *rewritten;
    GString *added;
    GArray *labels;
    struct pricer *pricer;
    struct transformer *transformer;
};

/* Each note follows one of these. */
struct note_head {
    uint32_t record_offset;
    uint16_t stage;
    bool is_previewed;
};

static size_t note_span(const struct stage *stage)
{
    size_t padded = (stage->note_size + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT;

    return sizeof(struct note_head) + padded;
}

static void add_note(GString *notes, struct note_head head, const struct event *event)
{
    const struct stage *stage = list[head.stage];
    char *at = sb_text_reserve(notes, note_span(stage));

    memcpy(at, &head, sizeof head);
    if (stage->take_note(event, at + sizeof head))
        sb_text_end(notes, at + note_span(stage));
}

static void prepare_form(const struct stage_tools *tools, struct event *form)
{
    if (!form)
        return;
    give_time(tools, form);
    if (COSTED_KINDS & 1U << form->base.kind)
        give_price(tools, form);
}

/* An amendment may overtake its event. So that event goes first, as a duplicate if it has not. */
G_GNUC_NO_INLINE static void prepare_amendment(const struct stage_tools *tools, struct event *event,
                                               GString *records, GString *notes)
{
    transform(tools, event);
    /* A transform that drops it leaves a memo in its place. */
    if (event->base.kind != SB_KIND_AMENDMENT)
        return;
    const sb_amendment *amendment = &event->amendment;
    struct event *stand_in = (struct event *)(amendment->now ? amendment->now : amendment->was);
    sb_str service = stand_in->base.service;

    prepare_form(tools, (struct event *)amendment->was);
    prepare_form(tools, (struct event *)amendment->now);
    event_name_forms(amendment);
    stand_in->base.service = amendment->base.service;
    stand_in->is_stand_in = true;
    stages_prepare(tools, stand_in, records, notes);
    stand_in->base.service = service;
}

void stages_prepare(const struct stage_tools *tools, struct event *event, GString *records,
                    GString *notes)
{
    bool is_previewed = event->base.span_id.len > 0 || event->base.kind == EVENT_MEMO;

    if (event->base.kind == SB_KIND_AMENDMENT)
        prepare_amendment(tools, event, records, notes);
    UNROLLED
    for (uint32_t i = 0; i < STAGE_COUNT; i++) {
        if (!(list[i]->kinds & 1U << event->base.kind))
            continue;
        if (list[i]->prepare)
            list[i]->prepare(tools, event);
        if (list[i]->take_note)
            add_note(notes, (struct note_head){(uint32_t)records->len, (uint16_t)i, is_previewed},
                     event);
    }
    record_append(records, event);
}

/* The first of `notes`, or NULL. It moves `notes` past that. */
static inline const struct note_head *take_head(sb_str *notes)
{
    const struct note_head *head = (const struct note_head *)notes->ptr;

    if (notes->len == 0)
        return NULL;
    notes->ptr += note_span(list[head->stage]);
    notes->len -= note_span(list[head->stage]);
    return head;
}

/* The stage's note on the record at `offset`, or NULL. It moves `notes` past that. */
static const void *next_note(sb_str *notes, uint32_t offset, uint32_t stage)
{
    const struct note_head *head = (const struct note_head *)notes->ptr;

    if (notes->len == 0 || head->record_offset != offset || head->stage != stage)
        return NULL;
    return take_head(notes) + 1;
}

static void start_passage(struct passage *passage, const struct stages *stages)
{
    passage->record = NULL;
    passage->now_ns = clock_wall_ns();
    passage->pricer = stages->pricer;
    passage->transformer = stages->transformer;
    passage->added = stages->added;
    passage->labels = stages->labels;
    g_string_truncate(stages->added, 0);
}

static void move_passage(struct passage *passage, const struct record *record)
{
    passage->record = record;
    passage->replacement = NULL;
    passage->is_duplicate = passage->is_withheld = passage->is_copy = false;
    passage->withholds_previous = passage->was_reported = passage->is_read = false;
    passage->is_uncounted = record->kind == EVENT_MEMO;
}

static sb_str notice_added(struct stages *stages, const struct passage *passage)
{
    sb_str added = sb_text_view(passage->added);

    RECORD_FOR_EACH (record, added.ptr, added.ptr + added.len) {
        for (size_t i = 0; i < STAGE_COUNT; i++) {
            if (list[i]->notice)
                list[i]->notice(stages->states[i], record, passage->now_ns);
        }
    }
    return added;
}

static const struct record *noted_record(sb_str records, const struct note_head *head)
{
    return (const struct record *)(records.ptr + head->record_offset);
}

static void prefetch_notes(struct stages *stages, sb_str records, sb_str notes,
                           enum prefetch_depth depth)
{
    for (const struct note_head *head; (head = take_head(&notes));) {
        if (list[head->stage]->prefetch_note)
            list[head->stage]->prefetch_note(stages->states[head->stage],
                                             noted_record(records, head), head + 1, depth);
    }
}

void stages_preview(struct stages *stages, sb_str records, sb_str notes)
{
    struct passage passage;

    prefetch_notes(stages, records, notes, PREFETCH_BUCKET);
    prefetch_notes(stages, records, notes, PREFETCH_ENTRY);
    start_passage(&passage, stages);
    for (const struct note_head *head; (head = take_head(&notes));) {
        if (!head->is_previewed || !list[head->stage]->preview)
            continue;
        move_passage(&passage, noted_record(records, head));
        list[head->stage]->preview(stages->states[head->stage], &passage, head + 1);
    }
}

sb_str stages_catch_up(struct stages *stages)
{
    struct passage passage;

    start_passage(&passage, stages);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->catch_up)
            list[i]->catch_up(stages->states[i], &passage);
    }
    return notice_added(stages, &passage);
}

sb_str stages_tick(struct stages *stages, bool is_final)
{
    struct passage passage;

    start_passage(&passage, stages);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->tick)
            list[i]->tick(stages->states[i], &passage, is_final);
    }
    return notice_added(stages, &passage);
}

static void admit_record(struct stages *stages, struct passage *passage, uint32_t offset,
                         sb_str *notes)
{
    UNROLLED
    for (uint32_t i = 0; i < STAGE_COUNT; i++) {
        if (!list[i]->admit || !(list[i]->kinds & 1U << passage->record->kind))
            continue;
        const void *note = list[i]->take_note ? next_note(notes, offset, i) : NULL;
        bool is_gone = passage->is_withheld || (passage->is_duplicate && !list[i]->sees_duplicates);
        if (!is_gone && (note || !list[i]->take_note))
            list[i]->admit(stages->states[i], passage, note);
    }
}

static void count(const struct passage *passage, struct admitted *counts)
{
    if (passage->is_uncounted)
        return;
    counts->duplicates += passage->is_duplicate;
    counts->accepted += !passage->is_duplicate;
    counts->copies += passage->is_copy;
}

/* What is to be journalled: `changed`, and then the input from `uncopied` on. */
struct rewriting {
    GString *changed;
    const char *uncopied;
    size_t previous_at; /* Where the last record begins in all that. */
};

static void rewrite(struct stages *stages, struct rewriting *out, const struct passage *passage)
{
    const char *start = (const char *)passage->record;
    const struct record *record = passage->replacement ? passage->replacement : passage->record;
    sb_str added = notice_added(stages, passage);

    sb_text_add(out->changed, out->uncopied, (size_t)(start - out->uncopied));
    out->uncopied = start + passage->record->size;
    if (passage->withholds_previous && out->previous_at < out->changed->len)
        g_string_truncate(out->changed, out->previous_at);
    sb_text_add(out->changed, added.ptr, added.len);
    sb_text_end(passage->added, passage->added->str);
    out->previous_at = out->changed->len;
    if (!passage->is_duplicate && !passage->is_withheld)
        sb_text_add(out->changed, record, record->size);
}

sb_str stages_admit(struct stages *stages, sb_str records, sb_str notes, struct admitted *counts)
{
    const char *end = records.ptr + records.len;
    struct rewriting out = {g_string_truncate(stages->rewritten, 0), records.ptr};
    struct passage passage;

    start_passage(&passage, stages);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->prefetch)
            list[i]->prefetch(stages->states[i], records);
    }
    RECORD_FOR_EACH (record, records.ptr, end) {
        const char *start = (const char *)record;

        move_passage(&passage, record);
        admit_record(stages, &passage, (uint32_t)(start - records.ptr), &notes);
        count(&passage, counts);
        if (passage.is_duplicate || passage.is_withheld || passage.replacement ||
            passage.added->len > 0)
            rewrite(stages, &out, &passage);
        else
            out.previous_at = out.changed->len + (size_t)(start - out.uncopied);
    }
    if (out.uncopied == records.ptr)
        return records;
    sb_text_add(out.changed, out.uncopied, (size_t)(end - out.uncopied));
    return sb_text_view(out.changed);
}

static void shrink(GString **buffer)
{
    if ((*buffer)->allocated_len <= KEPT_BUFFER)
        return;
    g_string_free(*buffer, true);
    *buffer = g_string_new(NULL);
}

void stages_keep(struct stages *stages, uint64_t end)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->keep)
            list[i]->keep(stages->states[i], end);
    }
    shrink(&stages->rewritten);
    shrink(&stages->added);
}

void stages_undo(struct stages *stages)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->undo)
            list[i]->undo(stages->states[i]);
    }
}

struct stage_figures stages_report(struct stages *stages)
{
    struct stage_figures figures = {0};

    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->report)
            list[i]->report(stages->states[i], &figures);
    }
    return figures;
}

void stages_snapshot(struct stages *stages)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->snapshot)
            list[i]->snapshot(stages->states[i]);
    }
}

void stages_save(struct stages *stages)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->save)
            list[i]->save(stages->states[i]);
    }
}

static void recall_batch(struct stages *stages, size_t stage, const struct batch *batch)
{
    struct passage passage;

    start_passage(&passage, stages);
    passage.now_ns = batch->arrival_ns;
    RECORD_FOR_EACH (record, batch_records(batch), batch_records_end(batch)) {
        move_passage(&passage, record);
        list[stage]->recall(stages->states[stage], &passage);
    }
}

/* Reads the journal once, from the earliest place that any stage asks for. */
static bool recall(struct stages *stages, struct journal *journal, GError **error)
{
    uint64_t head = journal_head(journal).offset;
    uint64_t offset = head;
    uint64_t from[STAGE_COUNT];
    struct reader reader;

    for (size_t i = 0; i < STAGE_COUNT; i++) {
        from[i] = list[i]->recall ? list[i]->recall_from(stages->states[i]) : UINT64_MAX;
        offset = MIN(offset, from[i]);
    }
    offset = MAX(offset, journal_tail(journal));
    journal_reader_init(journal, &reader);
    for (const struct batch *batch; (batch = reader_next(&reader, offset, head, BATCH_WITH_MEMOS));
         offset = batch_end(batch).offset) {
        for (size_t i = 0; i < STAGE_COUNT; i++) {
            if (batch->position >= from[i])
                recall_batch(stages, i, batch);
        }
    }
    stages_keep(stages, head);
    errno = reader.error;
    bool ok = !reader.error || error_set_errno(error, "cannot read the journal");
    reader_clear(&reader);
    return ok;
}

/* What it could warn of, the decoders' pricers have. */
void stages_set_prices(struct stages *stages, struct prices *prices)
{
    g_clear_pointer(&stages->pricer, pricer_free);
    stages->pricer = pricer_new(prices);
    pricer_silence(stages->pricer);
}

void stages_set_transforms(struct stages *stages, struct transforms *transforms)
{
    transformer_free(stages->transformer);
    stages->transformer = transforms ? transformer_new(transforms) : NULL;
}

struct stages *stages_open(const struct stage_setup *setup, GError **error)
{
    struct stages *stages = g_new0(struct stages, 1);
    bool ok = true;

    stages->rewritten = g_string_new(NULL);
    stages->added = g_string_new(NULL);
    stages_set_prices(stages, setup->prices);
    stages_set_transforms(stages, setup->transforms);
    stages->labels = g_array_new(false, false, sizeof(sb_label));
    for (size_t i = 0; ok && i < STAGE_COUNT; i++)
        ok = !list[i]->open || (stages->states[i] = list[i]->open(setup, error));
    if (!ok || (setup->state_dir && !recall(stages, setup->journal, error)))
        g_clear_pointer(&stages, stages_close);
    return stages;
}

void stages_close(struct stages *stages)
{
    if (!stages)
        return;
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (stages->states[i])
            list[i]->close(stages->states[i]);
    }
    g_string_free(stages->rewritten, true);
    g_string_free(stages->added, true);
    pricer_free(stages->pricer);
    transformer_free(stages->transformer);
    g_array_unref(stages->labels);
    g_free(stages);
}
