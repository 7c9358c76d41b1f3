#include "stage/merge.h"

#include "stage/call_note.h"

int merge_compare_text(sb_str a, sb_str b)
{
    return a.len != b.len || a.len == 0 ? COMPARE(a.len, b.len) : memcmp(a.ptr, b.ptr, a.len);
}

int merge_decide(const int *verdicts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (verdicts[i])
            return verdicts[i];
    }
    return 0;
}

static const sb_label *find_label(const sb_event *event, sb_str name)
{
    for (uint32_t i = 0; event && i < event->label_count; i++) {
        if (sb_str_equal(event->labels[i].name, name))
            return &event->labels[i];
    }
    return NULL;
}

bool merge_labels(sb_event *event, GArray *labels, const sb_event *from, const sb_event *outdated)
{
    bool has_changed = false;

    for (uint32_t i = 0; i < from->label_count; i++) {
        sb_label label = from->labels[i];
        sb_label *own = (sb_label *)find_label(event, label.name);
        const sb_label *old = find_label(outdated, label.name);

        if (!own) {
            g_array_set_size(labels, event->label_count);
            g_array_append_val(labels, label);
            event->label_count++;
            event->labels = (const sb_label *)labels->data;
            has_changed = true;
        } else if (old && sb_str_equal(own->value, old->value)) {
            has_changed |= !sb_str_equal(own->value, label.value);
            own->value = label.value;
        }
    }
    return has_changed;
}

bool merge_counts_conflict(const struct event *a, const struct event *b)
{
    if (a->base.kind != SB_KIND_MODEL_CALL_COMPLETE || !a->call.usage || !b->call.usage)
        return false;
    if (usage_is_doubted_for(a->call.usage, COST_DOUBTFUL_COUNT) ||
        usage_is_doubted_for(b->call.usage, COST_DOUBTFUL_COUNT))
        return false;
    return usage_all_input(a->call.usage) != usage_all_input(b->call.usage) &&
           a->call.usage->output_tokens != b->call.usage->output_tokens &&
           usage_all_input(a->call.usage) > 0 && usage_all_input(b->call.usage) > 0;
}

void merge_text(sb_str *kept, sb_str other, bool prefers_other)
{
    if (other.len > 0 && (prefers_other || kept->len == 0))
        *kept = other;
}

enum {
    RUN_GRADE_NAMED = 3
};

/* How much it knows of its run. */
static int run_grade(const struct event *event)
{
    if (event_agent_id(event)->len == 0)
        return 0;
    if (event->traits & EVENT_INFERRED)
        return 2;
    if (event_lacks_run(event))
        return 1;
    bool has_parent =
        event->base.kind == SB_KIND_MODEL_CALL_COMPLETE && event->call.parent_agent_id.len > 0;
    return RUN_GRADE_NAMED + has_parent;
}

/* The outer copy lasts longer, and is the nearer to whoever made the call. */
static bool is_better_placed(const struct event *other, const struct event *kept,
                             enum merge_mode mode)
{
    int grade = COMPARE(run_grade(other), run_grade(kept));
    int verdicts[] = {
        grade,
        COMPARE(*event_duration_ms(other), *event_duration_ms(kept)),
        merge_compare_text(other->base.service, kept->base.service),
        merge_compare_text(other->base.span_id, kept->base.span_id),
    };

    if (mode == MERGE_REPEAT)
        return grade > 0 && run_grade(kept) < RUN_GRADE_NAMED;
    if (mode == MERGE_NEWER && grade == 0 && sb_str_equal(other->base.service, kept->base.service))
        return true;
    return merge_decide(verdicts, G_N_ELEMENTS(verdicts)) > 0;
}

static void take_place(struct event *kept, const struct event *other)
{
    const uint8_t run_traits = EVENT_INFERRED | EVENT_IN_SESSION;

    kept->base.service = other->base.service;
    if (other->base.trace_id.len > 0) {
        kept->base.trace_id = other->base.trace_id;
        kept->base.span_id = other->base.span_id;
        kept->base.parent_span_id = other->base.parent_span_id;
    }
    *event_agent_id(kept) = *event_agent_id(other);
    kept->traits = (uint8_t)((kept->traits & ~run_traits) | (other->traits & run_traits));
    if (kept->base.kind == SB_KIND_MODEL_CALL_COMPLETE) {
        kept->call.parent_agent_id = other->call.parent_agent_id;
        kept->call.root_agent_id = other->call.root_agent_id;
    }
}

static void take_names(struct event *kept, const struct event *other, bool prefers_other)
{
    sb_model_call_complete *call = &kept->call;
    const sb_str unknown = sb_str_of("unknown");

    merge_text(&kept->base.extra, other->base.extra, prefers_other);
    if (kept->base.kind == SB_KIND_TOOL_CALL_COMPLETE) {
        merge_text(&kept->tool.tool_name, other->tool.tool_name,
                   other->tool.tool_name.len > kept->tool.tool_name.len);
        merge_text(&kept->tool.tool_use_id, other->tool.tool_use_id, prefers_other);
        return;
    }
    merge_text(&call->agent_name, other->call.agent_name, prefers_other);
    merge_text(&call->agent_class, other->call.agent_class, prefers_other);
    if (kept->base.kind == SB_KIND_MODEL_CALL_FAILED) {
        merge_text(&call->model, other->call.model, prefers_other);
        merge_text(&call->provider, other->call.provider, prefers_other);
        merge_text(&kept->model_failed.error, other->model_failed.error, prefers_other);
        merge_text(&kept->model_failed.request_id, other->model_failed.request_id, prefers_other);
        return;
    }
    merge_text(&call->response_id, other->call.response_id, prefers_other);
    merge_text(&call->request_id, other->call.request_id, prefers_other);
    if (!sb_str_equal(other->call.stop_reason, unknown))
        merge_text(&call->stop_reason, other->call.stop_reason,
                   prefers_other || sb_str_equal(call->stop_reason, unknown));
}

void merge_copies(struct event *kept, GArray *labels, const struct event *other,
                  enum merge_mode mode, struct pricer *pricer)
{
    bool prefers_other = is_better_placed(other, kept, mode);
    double *duration_ms = event_duration_ms(kept);

    /* First, while each copy still has its own stop reason. */
    if (kept->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        merge_bills(kept, other, mode, pricer);
    if (prefers_other)
        take_place(kept, other);
    take_names(kept, other, prefers_other);
    merge_labels(&kept->base, labels, &other->base, prefers_other ? &kept->base : NULL);
    if (mode != MERGE_OTHER_IS_SUM)
        *duration_ms = MAX(*duration_ms, *event_duration_ms(other));
    if (mode == MERGE_KEPT_IS_SUM)
        *duration_ms = *event_duration_ms(other);
}
