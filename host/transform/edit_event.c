/* Carries out one edit, wherever in an event its field is. */
#include "base/name.h"
#include "transform/editor.h"

#include <signalbus/text.h>

enum {
    LONGEST_VALUE = 32 << 10 /* That `set` gives, so that no template can outgrow the journal. */
};

static sb_str mask_text(const struct change *change, sb_str text, bool is_identifier)
{
    struct editor *editor = change->editor;
    sb_str masked = masker_apply(editor->masker, change->edit->mask, text);

    if (!masked.ptr)
        return text;
    if (is_identifier)
        return editor_hash(editor, text);
    GString *kept = editor_buffer(editor);
    sb_text_add(kept, masked.ptr, masked.len);
    return sb_text_view(kept);
}

/* What the change makes of a text. Null stands for none, in both. */
static inline sb_str change_text(const struct change *change, sb_str old, bool is_identifier)
{
    switch (change->edit->action) {
    case ACTION_HASH:
        return editor_hash(change->editor, old);
    case ACTION_MASK:
        return old.len > 0 ? mask_text(change, old, is_identifier) : old;
    default:
        return change->value;
    }
}

static inline bool is_same(sb_str a, sb_str b)
{
    return a.len == b.len && (a.ptr == b.ptr || (a.ptr && b.ptr && name_equal(a, b)));
}

/* An earlier host has priced the call as what it no longer is. */
static void forget_price(struct event *event)
{
    sb_model_call_complete *call = &event->call;

    if (!call->usage ||
        (call->cost_source != SB_COST_COMPUTED && call->cost_source != SB_COST_GUESSED))
        return;
    if (call->cost_note.ptr && cost_note_reason(call->cost_note) == COST_ESTIMATE)
        call->reported_cost_picousd = call->cost_picousd;
    event_set_cost(event, 0, SB_COST_UNPRICED);
    call->priced_as = call->cost_note = (sb_str){0};
}

static void follow_call(const struct change *change, struct event *event, const sb_str *slot)
{
    sb_model_call_complete *call = &event->call;

    if (slot != &call->model && slot != &call->provider && slot != &call->service_tier)
        return;
    if (change->edit->action == ACTION_SET) {
        forget_price(event);
        return;
    }
    /* These two repeat the names. */
    call->priced_as = (sb_str){0};
    if (call->cost_note.ptr)
        call->cost_note = cost_note_of(cost_note_reason(call->cost_note));
}

/* A part of a usage may name a model too. `set` renames only the call's own, which was `old`. */
G_GNUC_NO_INLINE static bool edit_parts(const struct change *change, struct event *event,
                                        sb_str old)
{
    const sb_usage *usage = event->call.usage;
    bool has_changed = false;

    if (usage != &event->store.usage)
        usage_copy(&event->store, usage);
    event->call.usage = &event->store.usage;
    for (size_t i = 0; i < usage->part_count; i++) {
        sb_str *model = &event->store.parts[i].model;

        if (model->len == 0 || (change->edit->action == ACTION_SET && !is_same(*model, old)))
            continue;
        sb_str new = change_text(change, *model, false);
        has_changed |= !is_same(*model, new);
        *model = new.ptr ? new : sb_str_of("");
    }
    return has_changed;
}

static inline bool has_parts(const struct event *event)
{
    return event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && event->call.usage &&
           event->call.usage->part_count > 0;
}

static bool edit_text(const struct change *change, struct event *event, const struct field *field,
                      bool is_identifier)
{
    enum action action = change->edit->action;
    sb_str *slot = field_slot(field, event);
    sb_str old = *slot;
    sb_str new = change_text(change, old, is_identifier);

    if (action == ACTION_REMOVE)
        new = *(const sb_str *)field_in(field, fields_defaults(event->base.kind));
    if (is_same(old, new))
        return false;
    if (is_identifier && (action == ACTION_HASH || action == ACTION_MASK)) {
        /* The trace stands in for a run that is still to come, and must be known as that. */
        if (slot != &event->base.id && is_same(old, event->base.trace_id))
            return false;
        /* A session's run and its tool calls have these as their ids too. */
        if (is_same(old, event->base.id))
            event->base.id = new;
    }
    *slot = new;
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        follow_call(change, event, slot);
    return true;
}

static bool edit_label(const struct change *change, sb_event *event, sb_str name)
{
    bool is_found = false;
    bool has_changed = false;

    for (uint32_t i = event->label_count; i-- > 0;) {
        if (!name_equal(event->labels[i].name, name))
            continue;
        is_found = true;
        sb_str new = change_text(change, event->labels[i].value, false);
        if (is_same(event->labels[i].value, new))
            continue;
        sb_label *labels = editor_own_labels(change->editor, event, 0);
        labels[i].value = new;
        if (!new.ptr)
            memmove(labels + i, labels + i + 1, (--event->label_count - i) * sizeof *labels);
        has_changed = true;
    }
    if (is_found || change->edit->action != ACTION_SET)
        return has_changed;
    sb_label *labels = editor_own_labels(change->editor, event, 1);
    labels[event->label_count++] = (sb_label){name, change->value};
    return true;
}

G_GNUC_NO_INLINE static bool mask_labels(const struct change *change, sb_event *event)
{
    bool has_changed = false;

    for (uint32_t i = 0; i < event->label_count; i++) {
        sb_label old = event->labels[i];
        sb_label new = {mask_text(change, old.name, false), mask_text(change, old.value, false)};

        if (new.name.ptr == old.name.ptr &&new.value.ptr == old.value.ptr)
            continue;
        editor_own_labels(change->editor, event, 0)[i] = new;
        has_changed = true;
    }
    return has_changed;
}

static bool edit_labels(const struct change *change, sb_event *event)
{
    sb_str name = change->edit->target.inside;
    bool had_any = event->label_count > 0;

    if (name.ptr) {
        bool has_changed = edit_label(change, event, name);

        if (event->label_count == 0)
            event->labels = NULL;
        return has_changed;
    }
    if (change->edit->action == ACTION_MASK)
        return mask_labels(change, event);
    event->labels = NULL;
    event->label_count = 0;
    return had_any;
}

static bool edit_input(const struct change *change, struct event *event, const struct field *field)
{
    sb_str *slot = field_slot(field, event);
    sb_str path = change->edit->target.inside;
    sb_str new = change->edit->action == ACTION_REMOVE && !path.ptr
                     ? *(const sb_str *)field_in(field, fields_defaults(event->base.kind))
                     : edit_json(change, *slot, path);

    if (!new.ptr || is_same(*slot, new))
        return false;
    *slot = new;
    return true;
}

G_GNUC_NO_INLINE static bool edit_unknown(const struct change *change, sb_event *event)
{
    const struct edit *edit = change->edit;
    bool removes_all = edit->action == ACTION_REMOVE && edit->target.name.len == 0;
    sb_str new = removes_all ? sb_str_of("{}") : edit_extra(change, event);

    if (new.ptr)
        event->extra = new.len > strlen("{}") ? new : (sb_str){0};
    return new.ptr != NULL;
}

G_GNUC_NO_INLINE static bool mask_everywhere(const struct change *change, struct event *event)
{
    bool has_changed = mask_labels(change, &event->base);

    if (has_parts(event))
        has_changed |= edit_parts(change, event, (sb_str){0});
    for (const struct maskable *one = change->editor->maskable[event->base.kind]; one->field;
         one++) {
        if (!mask_may_match(change->edit->mask, *(const sb_str *)field_slot(one->field, event)))
            continue;
        if (one->field->type == FIELD_JSON)
            has_changed |= edit_input(change, event, one->field);
        else
            has_changed |= edit_text(change, event, one->field, one->is_identifier);
    }
    return has_changed;
}

/* Null if the event lacks a field that it takes, or the table its key. */
static inline sb_str value_to_set(struct editor *editor, const struct edit *edit,
                                  const sb_event *event)
{
    sb_str value = template_text(edit->value, event, editor->scratch);

    if (value.ptr && edit->table)
        value = lookup_table_find(edit->table, value);
    if (value.ptr && value.len > LONGEST_VALUE)
        value.len = (size_t)(g_utf8_prev_char(value.ptr + LONGEST_VALUE + 1) - value.ptr);
    return value;
}

static inline bool edit_built_in(const struct change *change, struct event *event)
{
    const struct target *target = &change->edit->target;

    if (target->place == PLACE_LABELS)
        return edit_labels(change, &event->base);
    if (target->place == PLACE_EVERYWHERE)
        return mask_everywhere(change, event);
    if (target->place == PLACE_JSON)
        return edit_input(change, event, target->field);
    bool has_changed = has_parts(event) && target_is(target, "model") &&
                       edit_parts(change, event, event->call.model);

    has_changed |= edit_text(change, event, target->field, target->is_identifier);
    return has_changed;
}

bool edit_event(struct editor *editor, const struct edit *edits, size_t count, struct event *event)
{
    bool has_changed = false;

    for (size_t i = 0; i < count; i++) {
        const struct edit *edit = &edits[i];
        bool is_built_in = edit->target.kinds & 1U << event->base.kind;
        bool may_be_unknown = event->base.extra.ptr || edit->may_add_member;

        if (!is_built_in && !may_be_unknown)
            continue;
        struct change change = {editor, edit};
        if (edit->action == ACTION_SET &&
            !(change.value = value_to_set(editor, edit, &event->base)).ptr)
            continue;
        if (is_built_in)
            has_changed |= edit_built_in(&change, event);
        if (may_be_unknown)
            has_changed |= edit_unknown(&change, &event->base);
    }
    return has_changed;
}
