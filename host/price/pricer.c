/* Decides which cost an event gets, and says why if that is not sure. */
#include "event/fields.h"
#include "price/extracted.h"
#include "price/lauren.h"
#include "price/prices.h"
#include "price/tariff_cache.h"

struct pricer {
    struct tariff_cache cache;
    bool is_silent;
};

/* What the producer's own figure is worth. */
enum figure {
    FIGURE_NONE,
    FIGURE_ROUGH,    /* lauren-ai's, which ignores the cache. */
    FIGURE_ESTIMATE, /* From a client library's table of list prices. */
    FIGURE_BILLED,
};

struct pricer *pricer_new(struct prices *prices)
{
    struct pricer *pricer = g_new0(struct pricer, 1);

    tariff_cache_init(&pricer->cache, prices);
    return pricer;
}

void pricer_free(struct pricer *pricer)
{
    tariff_cache_clear(&pricer->cache);
    g_free(pricer);
}

void pricer_silence(struct pricer *pricer)
{
    pricer->is_silent = true;
}

/* The cost of `share`, which is the event's call or a part of it. The event keeps its first note.
 */
static inline struct cost cost_of(const struct tariff *tariff, const sb_model_call_complete *share,
                                  struct event *event)
{
    struct cost cost = tariff_cost(tariff, share);

    if (cost.reason != COST_SURE && !event->call.cost_note.ptr)
        event->call.cost_note = tariff_note(tariff, share, cost, event->note);
    return cost;
}

static struct cost cost_of_part(struct pricer *pricer, const sb_usage_part *part,
                                struct event *event)
{
    sb_model_call_complete share = event->call;
    sb_usage usage = {
        .size = sizeof usage,
        .conditions = share.usage->conditions,
        .condition_count = share.usage->condition_count,
    };

    usage_add_share(&usage, part, 1);
    share.usage = &usage;
    if (part->model.len > 0)
        share.model = part->model;
    return cost_of(tariff_cache_find(&pricer->cache, &share, false), &share, event);
}

/* Each part is a request of its own: it has its own model, and its own length of context. */
G_GNUC_NO_INLINE static struct cost cost_in_parts(struct pricer *pricer, struct event *event)
{
    sb_model_call_complete share = event->call;
    sb_usage rest = *share.usage;

    for (size_t i = 0; i < rest.part_count; i++)
        usage_add_share(&rest, &rest.parts[i], -1);
    for (size_t i = 0; i < USAGE_FIELD_COUNT; i++) {
        if (usage_count(&rest, i) < 0) {
            *usage_slot(&rest, i) = 0;
            usage_doubt(&event->store, COST_CONTRADICTION, sb_str_of("parts"));
        }
    }
    share.usage = &rest;
    struct cost sum = cost_of(tariff_cache_find(&pricer->cache, &share, false), &share, event);
    for (size_t i = 0; i < rest.part_count && sum.source != SB_COST_UNPRICED; i++) {
        struct cost cost = cost_of_part(pricer, &rest.parts[i], event);

        if (cost.reason != COST_SURE)
            cost_doubt_for(&sum, cost.reason, (sb_str){0});
        if (__builtin_add_overflow(sum.picousd, cost.picousd, &sum.picousd)) {
            sum = cost_unpriced(COST_TOO_LARGE, (sb_str){0});
            event->call.cost_note = cost_note_of(COST_TOO_LARGE);
        }
    }
    return sum;
}

/* What is wrong with the counts is told before what is wrong with their rates. */
static void add_doubts(struct event *event, sb_str unknown, struct cost *cost)
{
    const sb_usage *usage = event->call.usage;
    bool has_tokens = usage_all_input(usage) + usage->output_tokens > 0;

    if (cost->source == SB_COST_UNPRICED && cost->reason == COST_UNKNOWN_MODEL)
        return;
    if (unknown.ptr) {
        event_set_note(event, COST_UNKNOWN_COUNT, unknown);
        cost->reason = COST_UNKNOWN_COUNT;
    } else if (cost->source != SB_COST_UNPRICED) {
        event->call.cost_note = usage->doubt.ptr ? usage->doubt : cost_note_of(COST_MARKED_UNSURE);
    }
    cost_doubt(cost);
    if (cost->picousd == 0 && !has_tokens)
        cost->source = SB_COST_UNPRICED;
}

/* Sets the call's note, if the cost needs one. `*tariff` may be found again. */
static struct cost compute(struct pricer *pricer, const struct tariff **tariff, struct event *event)
{
    sb_model_call_complete *call = &event->call;
    sb_str unknown =
        call->usage->unit_count ? extracted_apply(*tariff, &event->store) : (sb_str){0};
    struct cost cost;

    if (call->usage->part_count) {
        cost = cost_in_parts(pricer, event);
        *tariff = tariff_cache_find(&pricer->cache, call, false);
    } else {
        cost = cost_of(*tariff, call, event);
    }
    if (unknown.ptr || call->usage->doubt.ptr || event->base.flags & SB_EVENT_USAGE_UNSURE)
        add_doubts(event, unknown, &cost);
    return cost;
}

static enum figure figure_of(const struct event *event)
{
    if (event->call.cost_source != SB_COST_REPORTED)
        return FIGURE_NONE;
    if (event->traits & EVENT_LAUREN_FORM)
        return FIGURE_ROUGH;
    return event->call.cost_is_estimate ? FIGURE_ESTIMATE : FIGURE_BILLED;
}

static bool is_ours_better(const struct pricer *pricer, enum figure figure,
                           const struct tariff *tariff, struct cost cost)
{
    if (cost.source == SB_COST_UNPRICED)
        return false;
    if (figure == FIGURE_NONE || figure == FIGURE_ROUGH ||
        (figure == FIGURE_ESTIMATE && tariff->is_own))
        return true;
    return pricer->cache.prices->prefers_computed && cost.source == SB_COST_COMPUTED;
}

/* An estimate is a guess if its library can have known no more of the call than we do. */
static void keep_figure(struct event *event, enum figure figure, const struct tariff *tariff,
                        enum cost_reason reason)
{
    sb_model_call_complete *call = &event->call;
    bool is_unlisted = !tariff->label.ptr || reason == COST_SIMILAR_MODEL;

    if (figure == FIGURE_ROUGH || (figure == FIGURE_ESTIMATE && is_unlisted)) {
        call->cost_source = SB_COST_GUESSED;
        event_set_note(event, COST_ESTIMATE, call->model);
    } else if (figure == FIGURE_ESTIMATE && reason == COST_UNKNOWN_COUNT) {
        call->cost_source = SB_COST_GUESSED;
    } else if (figure != FIGURE_NONE) {
        call->cost_note = (sb_str){0};
    }
}

static void settle_call(struct pricer *pricer, struct event *event)
{
    sb_model_call_complete *call = &event->call;
    enum figure figure = figure_of(event);
    struct cost cost = cost_unpriced(COST_NO_USAGE, (sb_str){0});

    if (call->cost_source == SB_COST_COMPUTED || call->cost_source == SB_COST_GUESSED ||
        (figure == FIGURE_BILLED && !pricer->cache.prices->prefers_computed))
        return;
    bool should_warn = call->usage && figure != FIGURE_BILLED && !pricer->is_silent;
    const struct tariff *tariff = tariff_cache_find(&pricer->cache, call, should_warn);
    if (call->usage && event->traits & EVENT_LAUREN_FORM)
        lauren_correct_usage(event, tariff->label);
    call->cost_note = call->usage ? (sb_str){0} : cost_note_of(COST_NO_USAGE);
    if (call->usage)
        cost = compute(pricer, &tariff, event);
    if (!is_ours_better(pricer, figure, tariff, cost)) {
        keep_figure(event, figure, tariff, cost.reason);
        return;
    }
    if (call->cost_picousd)
        call->reported_cost_picousd = call->cost_picousd;
    call->priced_as = tariff->label;
    event_set_cost(event, cost.picousd, cost.source);
}

static void settle_run(const struct prices *prices, struct event *event)
{
    sb_agent_run_complete *run = &event->run;
    bool is_estimate = event->traits & EVENT_LAUREN_FORM;

    if (run->cost_source != SB_COST_REPORTED || !(is_estimate || prices->prefers_computed))
        return;
    run->reported_cost_picousd = run->total_cost_picousd;
    if (is_estimate) {
        run->cost_source = SB_COST_GUESSED;
        run->cost_note = cost_note_of(COST_ESTIMATE);
    }
}

void pricer_apply(struct pricer *pricer, struct event *event)
{
    if (event->base.kind == SB_KIND_MODEL_CALL_COMPLETE)
        settle_call(pricer, event);
    else
        settle_run(pricer->cache.prices, event);
}
