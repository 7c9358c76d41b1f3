#include "transform/transformer.h"

#include "transform/editor.h"

struct transformer {
    struct transforms *transforms;
    struct editor editor;
    struct transform_count *counts; /* For each transform, since they were last taken. */
    bool *has_changed;              /* For each, in the latest amendment. */
    sb_agent_run_complete screened;
};

enum {
    KEPT = -1
};

struct transformer *transformer_new(struct transforms *transforms)
{
    guint count = transforms->list->len;

    if (count == 0)
        return NULL;
    g_assert(!transforms->secret_folder);
    struct transformer *transformer = g_new(struct transformer, 1);
    *transformer = (struct transformer){
        .transforms = transforms_ref(transforms),
        .counts = g_new0(struct transform_count, count),
        .has_changed = g_new0(bool, count),
    };
    editor_init(&transformer->editor, &transforms->key);
    return transformer;
}

void transformer_free(struct transformer *transformer)
{
    if (!transformer)
        return;
    editor_clear(&transformer->editor);
    transforms_unref(transformer->transforms);
    g_free(transformer->counts);
    g_free(transformer->has_changed);
    g_free(transformer);
}

size_t transformer_size(const struct transformer *transformer)
{
    return transformer ? editor_size(&transformer->editor) : 0;
}

static bool is_listed(char *const *types, sb_str type)
{
    for (; *types; types++) {
        if (sb_str_equal(sb_str_of(*types), type))
            return true;
    }
    return false;
}

static inline bool is_for(const struct transform *transform, const sb_event *event,
                          struct scratch *scratch)
{
    if (!(transform->kinds & 1U << event->kind))
        return false;
    if (event->kind == SB_KIND_CUSTOM && transform->types &&
        !is_listed(transform->types, event->type))
        return false;
    return !transform->when || filter_matches(transform->when, event, scratch);
}

static inline bool edit_all(struct editor *editor, const GArray *edits, struct event *event)
{
    return edit_event(editor, (const struct edit *)edits->data, edits->len, event);
}

static bool apply_to_event(struct transformer *transformer, struct event *event)
{
    struct editor *editor = &transformer->editor;

    for (guint i = 0; i < transformer->transforms->list->len; i++) {
        const struct transform *transform = transforms_at(transformer->transforms, i);

        if (!is_for(transform, &event->base, editor->scratch))
            continue;
        if (transform->drops) {
            transformer->counts[i].dropped++;
            return false;
        }
        transformer->counts[i].changed += edit_all(editor, transform->edits, event);
    }
    return true;
}

/* Counts nothing, and goes on after a drop. Returns the first transform that drops it, or KEPT. */
static int try_event(struct transformer *transformer, struct event *event)
{
    struct editor *editor = &transformer->editor;
    int dropper = KEPT;

    for (guint i = 0; i < transformer->transforms->list->len; i++) {
        const struct transform *transform = transforms_at(transformer->transforms, i);

        if (!is_for(transform, &event->base, editor->scratch))
            continue;
        if (transform->drops && dropper == KEPT)
            dropper = (int)i;
        if (edit_all(editor, transform->edits, event) && dropper == KEPT)
            transformer->has_changed[i] = true;
    }
    return dropper;
}

/* A copy to try edits on, which shares all that the event points to. */
static void copy_event(struct event *copy, const sb_event *event)
{
    event_init(copy, event->kind);
    memcpy(copy, event, event->size);
}

static int apply_to_form(struct transformer *transformer, const sb_event **form, sb_str id)
{
    struct event *event = (struct event *)*form;

    if (!event)
        return KEPT;
    event->base.id = id;
    int dropper = try_event(transformer, event);
    if (dropper != KEPT)
        *form = NULL;
    return dropper;
}

G_GNUC_NO_INLINE static bool apply_to_amendment(struct transformer *transformer,
                                                sb_amendment *amendment)
{
    guint count = transformer->transforms->list->len;
    sb_event *base = &amendment->base;
    struct event first;

    memset(transformer->has_changed, 0, count * sizeof(bool));
    copy_event(&first, amendment->was ? amendment->was : amendment->now);
    first.base.id = amendment->amends;
    first.base.service = base->service;
    try_event(transformer, &first);

    int was_dropper = apply_to_form(transformer, &amendment->was, amendment->amends);
    int now_dropper = apply_to_form(transformer, &amendment->now, amendment->amends);
    int dropper = MAX(was_dropper, now_dropper);
    if (!amendment->was && !amendment->now) {
        transformer->counts[dropper].dropped++;
        return false;
    }
    for (guint i = 0; i < count; i++)
        transformer->counts[i].changed += transformer->has_changed[i] || (int)i == dropper;

    /* Its own id may be made from the other, and no host gives it labels or unknown fields. */
    if (!sb_str_equal(amendment->amends, first.base.id))
        base->id = editor_hash(&transformer->editor, base->id);
    amendment->amends = first.base.id;
    base->service = first.base.service;
    base->labels = NULL;
    base->label_count = 0;
    base->extra = (sb_str){0};
    return true;
}

bool transformer_apply(struct transformer *transformer, struct event *event)
{
    editor_reset(&transformer->editor);
    if (event->base.kind == SB_KIND_AMENDMENT)
        return apply_to_amendment(transformer, &event->amendment);
    return apply_to_event(transformer, event);
}

struct transform_counts *transformer_take_counts(struct transformer *transformer)
{
    if (!transformer)
        return NULL;
    size_t size = transformer->transforms->list->len * sizeof(struct transform_count);
    struct transform_counts *counts = g_malloc(sizeof *counts + size);

    counts->transforms = transforms_ref(transformer->transforms);
    memcpy(counts->of, transformer->counts, size);
    memset(transformer->counts, 0, size);
    return counts;
}

sb_str transformer_service(struct transformer *transformer, sb_str service, const sb_label *labels,
                           uint32_t label_count)
{
    struct event call;

    if (!transformer || !transformer->transforms->may_change_service)
        return service;
    editor_reset(&transformer->editor);
    event_init(&call, SB_KIND_MODEL_CALL_COMPLETE);
    call.base.service = service;
    call.base.labels = labels;
    call.base.label_count = label_count;
    try_event(transformer, &call);
    return call.base.service;
}

bool transformer_sets_provider(const struct transformer *transformer)
{
    return transformer && transformer->transforms->may_set_provider;
}

static bool sets_label_of(const struct edit *edit, const sb_event *event)
{
    if (edit->action != ACTION_SET || edit->target.place != PLACE_LABELS)
        return false;
    for (uint32_t i = 0; i < event->label_count; i++) {
        if (sb_str_equal(event->labels[i].name, edit->target.inside))
            return true;
    }
    return false;
}

/* Like try_event(), but sets none of the labels that `keep` has. Returns the last provider that
 * was set, as it was before any edit hid it. */
static sb_str try_call(struct transformer *transformer, struct event *call, sb_event keep)
{
    struct editor *editor = &transformer->editor;
    sb_str provider = {0};

    editor_reset(editor);
    for (guint i = 0; i < transformer->transforms->list->len; i++) {
        const struct transform *transform = transforms_at(transformer->transforms, i);

        if (!is_for(transform, &call->base, editor->scratch))
            continue;
        for (guint j = 0; j < transform->edits->len; j++) {
            const struct edit *edit = &g_array_index(transform->edits, struct edit, j);

            if (sets_label_of(edit, &keep))
                continue;
            if (edit_event(editor, edit, 1, call) && edit_sets_provider(edit))
                provider = call->call.provider;
        }
    }
    return provider;
}

sb_str transformer_provider(struct transformer *transformer, const sb_event *call)
{
    struct event copy;

    copy_event(&copy, call);
    return try_call(transformer, &copy, (sb_event){0});
}

void transformer_rename_asker(struct transformer *transformer, struct event *call)
{
    try_call(transformer, call, call->base);
}

static bool hides_inherited(const struct edit *edit)
{
    const struct target *target = &edit->target;

    return edit->action != ACTION_SET &&
           (target->place == PLACE_LABELS || target->place == PLACE_EVERYWHERE ||
            target_is(target, "agent_name"));
}

/* `when` sees the heir with its own labels and the run's. The edits see only what it is given. */
static void screen_gift(struct transformer *transformer, const sb_event *heir, struct event *gift)
{
    struct editor *editor = &transformer->editor;

    for (guint i = 0; i < transformer->transforms->list->len; i++) {
        const struct transform *transform = transforms_at(transformer->transforms, i);

        if (!is_for(transform, heir, editor->scratch))
            continue;
        for (guint j = 0; j < transform->edits->len; j++) {
            const struct edit *edit = &g_array_index(transform->edits, struct edit, j);

            if (hides_inherited(edit))
                edit_event(editor, edit, 1, gift);
        }
    }
}

const sb_agent_run_complete *transformer_screen(struct transformer *transformer,
                                                const struct event *heir,
                                                const sb_agent_run_complete *run)
{
    struct event whole;
    struct event gift;

    if (!transformer)
        return run;
    editor_reset(&transformer->editor);
    copy_event(&whole, &heir->base);
    whole.base.labels = run->base.labels;
    whole.base.label_count = run->base.label_count;
    sb_label *labels = editor_own_labels(&transformer->editor, &whole.base, heir->base.label_count);
    for (uint32_t i = 0; i < heir->base.label_count; i++)
        labels[whole.base.label_count++] = heir->base.labels[i];

    event_init(&gift, SB_KIND_AGENT_RUN_COMPLETE);
    gift.base.labels = run->base.labels;
    gift.base.label_count = run->base.label_count;
    gift.run.agent_name = run->agent_name;
    screen_gift(transformer, &whole.base, &gift);

    transformer->screened = *run;
    transformer->screened.base.labels = gift.base.labels;
    transformer->screened.base.label_count = gift.base.label_count;
    transformer->screened.agent_name = gift.run.agent_name;
    return &transformer->screened;
}
