#include "stage/stages.h"

#include "base/error.h"
#include "common/clock.h"

#include <signalbus/text.h>

static void give_time(const struct stage_tools *tools, struct event *event)
{
    if (!(event->base.flags & SB_EVENT_TS_GIVEN))
        event->base.ts_ns = tools->arrival_ns;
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
    COSTED_KINDS = 1 << SB_KIND_MODEL_CALL_COMPLETE | 1 << SB_KIND_AGENT_RUN_COMPLETE
};

static const struct stage *const list[] = {
    &(const struct stage){BATCH_ALL_KINDS, give_time},
    &(const struct stage){COSTED_KINDS, give_price},
    &(const struct stage){BATCH_ALL_KINDS, give_key},
    &stage_deduplicate,
    &stage_run_totals,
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
    GArray *labels;
};

/* Each note follows one of these. */
struct note_head {
    uint32_t record_offset;
    uint32_t stage;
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

void stages_prepare(const struct stage_tools *tools, struct event *event, GString *records,
                    GString *notes)
{
    UNROLLED
    for (uint32_t i = 0; i < STAGE_COUNT; i++) {
        if (!(list[i]->kinds & 1U << event->base.kind))
            continue;
        if (list[i]->prepare)
            list[i]->prepare(tools, event);
        if (list[i]->take_note)
            add_note(notes, (struct note_head){(uint32_t)records->len, i}, event);
    }
    record_append(records, event);
}

/* The stage's note on the record at `offset`, or NULL. It moves `notes` past that. */
static const void *next_note(sb_str *notes, uint32_t offset, uint32_t stage)
{
    const struct note_head *head = (const struct note_head *)notes->ptr;

    if (notes->len == 0 || head->record_offset != offset || head->stage != stage)
        return NULL;
    notes->ptr += note_span(list[stage]);
    notes->len -= note_span(list[stage]);
    return head + 1;
}

static void admit_record(struct stages *stages, struct passage *passage, uint32_t offset,
                         sb_str *notes)
{
    passage->is_duplicate = passage->is_changed = passage->is_read = false;
    UNROLLED
    for (uint32_t i = 0; i < STAGE_COUNT; i++) {
        if (!list[i]->admit || !(list[i]->kinds & 1U << passage->record->kind))
            continue;
        const void *note = list[i]->take_note ? next_note(notes, offset, i) : NULL;
        if (!passage->is_duplicate && (note || !list[i]->take_note))
            list[i]->admit(stages->states[i], passage, note);
    }
}

sb_str stages_admit(struct stages *stages, sb_str records, sb_str notes, struct admitted *counts)
{
    const char *end = records.ptr + records.len;
    const char *uncopied = records.ptr;
    GString *rewritten = g_string_truncate(stages->rewritten, 0);
    struct passage passage = {.now_ns = clock_wall_ns(), .labels = stages->labels};

    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->preview)
            list[i]->preview(stages->states[i], records);
    }
    RECORD_FOR_EACH (record, records.ptr, end) {
        const char *start = (const char *)record;

        passage.record = record;
        admit_record(stages, &passage, (uint32_t)(start - records.ptr), &notes);
        if (passage.is_duplicate)
            counts->duplicates++;
        else if (record->kind != EVENT_MEMO)
            counts->accepted++;
        if (!passage.is_duplicate && !passage.is_changed)
            continue;
        sb_text_add(rewritten, uncopied, (size_t)(start - uncopied));
        uncopied = start + record->size;
        if (!passage.is_duplicate)
            record_append(rewritten, &passage.event);
    }
    if (uncopied == records.ptr)
        return records;
    sb_text_add(rewritten, uncopied, (size_t)(end - uncopied));
    return sb_text_view(rewritten);
}

void stages_keep(struct stages *stages, uint64_t end)
{
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        if (list[i]->keep)
            list[i]->keep(stages->states[i], end);
    }
    if (stages->rewritten->allocated_len > KEPT_BUFFER) {
        g_string_free(stages->rewritten, true);
        stages->rewritten = g_string_new(NULL);
    }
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
    for (const struct batch *batch; (batch = reader_next(&reader, offset, head, BATCH_ALL_KINDS));
         offset = batch_end(batch).offset) {
        for (size_t i = 0; i < STAGE_COUNT; i++) {
            if (batch->position >= from[i])
                list[i]->recall(stages->states[i], batch);
        }
    }
    stages_keep(stages, head);
    errno = reader.error;
    bool ok = !reader.error || error_set_errno(error, "cannot read the journal");
    reader_clear(&reader);
    return ok;
}

struct stages *stages_open(const struct stage_setup *setup, GError **error)
{
    struct stages *stages = g_new0(struct stages, 1);
    bool ok = true;

    stages->rewritten = g_string_new(NULL);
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
    g_array_unref(stages->labels);
    g_free(stages);
}
