#include "render/steps.h"

enum {
    STEP_TIME,
    STEP_CLOCK,
    STEP_KIND,
    STEP_WHAT,
    STEP_NAME,
    STEP_AGENT,
    STEP_RUN,
    STEP_DEPTH,
    STEP_COST,
    STEP_RUNNING,
    STEP_SOURCE,
    STEP_TOKENS,
    STEP_DURATION,
    STEP_FAILED,
    STEP_REPEATS,
    STEP_STOP_REASON,
    STEP_COST_NOTE,
    STEP_REMARK,
    STEP_COLUMNS
};

enum {
    DEEPEST_INDENT = 8,
    TEXT_CHUNK = 4096,
};

// clang-format off
static const struct column step_columns[] = {
    {"ts", NULL, VALUE_TEXT},
    {"", "Ended", VALUE_TEXT, .audience = FOR_PEOPLE},
    {"step", NULL, VALUE_TEXT},
    {"", "Step", VALUE_TEXT, .audience = FOR_PEOPLE},
    {"name", "Name", VALUE_TEXT},
    {"agent", NULL, VALUE_TEXT},
    {"run", NULL, VALUE_TEXT},
    {"depth", NULL, VALUE_COUNT},
    {"cost_usd", "Cost", VALUE_MONEY},
    {"running_cost_usd", "Running", VALUE_MONEY},
    {"cost_source", NULL, VALUE_TEXT},
    {"tokens", "Tokens", VALUE_COUNT, .is_optional = true},
    {"duration_ms", "Took", VALUE_DURATION, .is_optional = true},
    {"failed", NULL, VALUE_COUNT},
    {"repeats", NULL, VALUE_COUNT},
    {"stop_reason", NULL, VALUE_TEXT},
    {"cost_note", NULL, VALUE_TEXT},
    {"", "Remark", VALUE_TEXT, .is_optional = true, .audience = FOR_PEOPLE},
};
// clang-format on

static struct value kept_text(struct listing *listing, char *owned)
{
    g_autofree char *text = owned;

    return text_value(sb_str_of(g_string_chunk_insert_const(listing->text, text)));
}

static const char *kind_of(const struct step *step)
{
    if (step->kind == ENTRY_RUN)
        return step->depth ? "sub-agent" : "end";
    return step->kind == ENTRY_TOOL ? "tool" : "call";
}

static char *remark_on(const struct step *step)
{
    const char *failed = step->has_failed ? "failed" : "";

    if (step->repeats)
        return g_strdup_printf("%s%s%u in a row", failed, *failed ? ", " : "", step->repeats + 1);
    if (step->sums[SUM_BARE_RUNS])
        return g_strdup("its own total");
    if (step->cost_note.len)
        return g_strndup(step->cost_note.ptr, step->cost_note.len);
    return step->kind == ENTRY_RUN && step->stop_reason.len
               ? g_strndup(step->stop_reason.ptr, step->stop_reason.len)
               : g_strdup(failed);
}

/* `so_far` has the sums of this step and of all before it. */
static void set_costs(struct value *row, const struct step *step, const struct cell *so_far)
{
    bool has_cost = step->kind == ENTRY_CALL || step->sums[SUM_BARE_RUNS];
    const char *source = has_cost ? sb_cost_source_name(step->cost_source) : NULL;

    row[STEP_COST] = (struct value){!has_cost || step->sums[SUM_UNPRICED],
                                    step->sums[SUM_COST] + step->sums[SUM_STATED_COST],
                                    .is_guessed = has_cost && step->cost_source == SB_COST_GUESSED,
                                    .is_partial = step->sums[SUM_UNPRICED]};
    row[STEP_RUNNING] = spend_value(so_far);
    row[STEP_SOURCE] = text_value(sb_str_of(source));
    row[STEP_COST_NOTE] = text_value(step->cost_note);
}

static void add_step(struct listing *listing, const struct step *step, GTimeZone *zone,
                     const struct cell *so_far)
{
    int indent = 2 * (int)MIN(step->depth, DEEPEST_INDENT);
    struct value row[STEP_COLUMNS] = {
        [STEP_TIME] = kept_text(listing, period_format(zone, TIME_FOR_PROGRAMS, step->ts_ns)),
        [STEP_CLOCK] = kept_text(listing, period_format(zone, TIME_FOR_PEOPLE, step->ts_ns)),
        [STEP_KIND] = text_value(sb_str_of(kind_of(step))),
        [STEP_WHAT] = kept_text(listing, g_strdup_printf("%*s%s", indent, "", kind_of(step))),
        [STEP_NAME] = text_value(step->kind == ENTRY_RUN ? step->agent : step->name),
        [STEP_AGENT] = text_value(step->agent),
        [STEP_RUN] = text_value(step->run),
        [STEP_DEPTH] = {.amount = step->depth},
        [STEP_TOKENS] = {step->kind != ENTRY_CALL, step->sums[SUM_TOKENS]},
        [STEP_DURATION] = {step->duration_us == 0, (sb_total)step->duration_us},
        [STEP_FAILED] = {.amount = step->has_failed},
        [STEP_REPEATS] = {.amount = step->repeats},
        [STEP_STOP_REASON] = text_value(step->stop_reason),
        [STEP_REMARK] = kept_text(listing, remark_on(step)),
    };

    set_costs(row, step, so_far);
    g_array_append_vals(listing->values, row, STEP_COLUMNS);
}

struct listing *listing_of_steps(const struct timeline *timeline, GTimeZone *zone)
{
    struct listing *listing = listing_new(
        (struct listing){"steps", "Steps", step_columns, STEP_COLUMNS, .omitted = timeline->omitted,
                         .text = g_string_chunk_new(TEXT_CHUNK)});
    struct cell so_far = {0};

    for (guint i = 0; i < timeline->steps->len; i++) {
        for (int sum = 0; sum < SUMS; sum++)
            so_far.sums[sum] += timeline_step(timeline, i)->sums[sum];
        add_step(listing, timeline_step(timeline, i), zone, &so_far);
    }
    return listing;
}
