/* The part of merge_copies() that settles a call's model, usage and cost. */
#include "stage/merge.h"

#define COPIES_DISAGREE COST_NOTE_CONTRADICTION ": output_tokens of two reports"

static bool is_billed(const sb_model_call_complete *call)
{
    return call->cost_source == SB_COST_REPORTED && !call->cost_is_estimate;
}

static int64_t input_of(const sb_model_call_complete *call)
{
    return call->usage ? usage_all_input(call->usage) : 0;
}

static int64_t output_of(const sb_model_call_complete *call)
{
    return call->usage ? call->usage->output_tokens : 0;
}

/* How much it says of its tokens. Having any input weighs most, then each cache count, then being
 * sure, and last the other details. */
static int usage_grade(const struct event *event)
{
    const sb_usage *usage = event->call.usage;

    if (!usage)
        return 0;
    bool is_sure = !(event->base.flags & SB_EVENT_USAGE_UNSURE) && !usage->doubt.ptr;
    int details = (usage->cache_write_1h_tokens > 0) + (usage->web_searches > 0) +
                  (usage->unit_count > 0) + (usage->condition_count > 0) + (usage->part_count > 0);
    return 1 + details + 8 * is_sure + 16 * (usage->cache_read_tokens > 0) +
           16 * (usage->cache_write_tokens > 0) + 64 * (usage_all_input(usage) > 0);
}

static int cost_grade(const sb_model_call_complete *call)
{
    static const int grades[] = {
        [SB_COST_GUESSED] = 1, [SB_COST_REPORTED] = 2, [SB_COST_COMPUTED] = 3};

    return is_billed(call) ? 4 : grades[call->cost_source];
}

static bool has_better_usage(const struct event *other, const struct event *kept,
                             enum merge_mode mode)
{
    int verdicts[] = {
        COMPARE(usage_grade(other), usage_grade(kept)),
        COMPARE(output_of(&other->call), output_of(&kept->call)),
        COMPARE(cost_grade(&other->call) > 0, cost_grade(&kept->call) > 0),
    };
    int verdict = merge_decide(verdicts, G_N_ELEMENTS(verdicts));

    /* A repeat must know more to count. Between peers, the order of arrival must not decide. */
    if (verdict != 0 || mode == MERGE_REPEAT)
        return verdict > 0;
    int tie_breakers[] = {
        COMPARE(input_of(&other->call), input_of(&kept->call)),
        COMPARE(cost_grade(&other->call), cost_grade(&kept->call)),
        COMPARE(other->call.cost_picousd, kept->call.cost_picousd),
    };
    return merge_decide(tie_breakers, G_N_ELEMENTS(tie_breakers)) > 0;
}

/* How well its model and provider are known to the prices. */
static int name_grade(const sb_model_call_complete *call)
{
    switch (call->cost_note.ptr ? cost_note_reason(call->cost_note) : COST_SURE) {
    case COST_UNKNOWN_MODEL:
        return 0;
    case COST_NO_USAGE:
    case COST_SIMILAR_MODEL:
    case COST_NO_PROVIDER:
    case COST_ESTIMATE:
        return 1;
    default:
        return call->model.len > 0 ? 2 : 0;
    }
}

/* In one process, only the provider's own client has the id of the request. */
static int compare_clients(const sb_model_call_complete *a, const sb_model_call_complete *b)
{
    bool are_rivals = a->provider.len > 0 && b->provider.len > 0 &&
                      !sb_str_equal(a->provider, b->provider) &&
                      sb_str_equal(a->process, b->process);

    return are_rivals ? COMPARE(a->request_id.len > 0, b->request_id.len > 0) : 0;
}

/* The longer name of a model is the one with its date. */
static bool has_better_name(const sb_model_call_complete *other, const sb_model_call_complete *kept)
{
    int verdicts[] = {
        COMPARE(name_grade(other), name_grade(kept)),
        compare_clients(other, kept),
        merge_compare_text(other->model, kept->model),
        merge_compare_text(other->provider, kept->provider),
    };

    return merge_decide(verdicts, G_N_ELEMENTS(verdicts)) > 0;
}

static void take_cost(struct event *kept, const sb_model_call_complete *from)
{
    kept->call.cost_note = from->cost_note;
    kept->call.cost_is_estimate = from->cost_is_estimate;
    kept->call.reported_cost_picousd = from->reported_cost_picousd;
    kept->call.priced_as = from->priced_as;
    event_set_cost(kept, from->cost_picousd, from->cost_source);
}

/* With the model and the cost that go with it. */
static void take_usage(struct event *kept, const struct event *other)
{
    kept->call.usage = NULL;
    if (other->call.usage) {
        event_add_usage(kept);
        usage_copy(&kept->store, other->call.usage);
    }
    kept->base.flags &= ~(uint32_t)SB_EVENT_USAGE_UNSURE;
    kept->base.flags |= other->base.flags & SB_EVENT_USAGE_UNSURE;
    kept->call.total_tokens = other->call.total_tokens;
    kept->call.model = other->call.model;
    kept->call.provider = other->call.provider;
    kept->call.service_tier = other->call.service_tier;
    take_cost(kept, &other->call);
}

static bool is_disputed(const sb_usage *usage)
{
    return sb_str_equal(usage->doubt, sb_str_of(COPIES_DISAGREE));
}

/* A smaller output is no surprise in a report from before the end of the reply. */
static bool outputs_disagree(const sb_model_call_complete *a, const sb_model_call_complete *b)
{
    if (!a->usage || !b->usage)
        return false;
    if (is_disputed(a->usage) || is_disputed(b->usage))
        return true;
    if (output_of(a) == output_of(b) || a->usage->doubt.ptr || b->usage->doubt.ptr)
        return false;
    const sb_model_call_complete *smaller = output_of(a) < output_of(b) ? a : b;
    return !sb_str_equal(smaller->stop_reason, sb_str_of("unknown")) &&
           !sb_str_equal(smaller->stop_reason, sb_str_of("error"));
}

static void dispute(struct event *event)
{
    event->store.usage.doubt = sb_str_of(COPIES_DISAGREE);
    event->base.flags |= SB_EVENT_USAGE_UNSURE;
}

/* The larger output is the later, unless its producer miscounts. True if the output grew. */
static bool take_output(struct event *kept, const sb_usage *lesser)
{
    sb_usage *usage = &kept->store.usage;

    if (usage_is_doubted_for(lesser, COST_DOUBTFUL_COUNT) && !usage->doubt.ptr)
        return false;
    int64_t growth = MAX(lesser->output_tokens - usage->output_tokens, 0);

    usage->output_tokens += growth;
    usage->reasoning_tokens = MAX(usage->reasoning_tokens, lesser->reasoning_tokens);
    if (kept->call.total_tokens > 0)
        kept->call.total_tokens += growth;
    return growth > 0;
}

/* True if that may change the price. */
static bool take_model_names(sb_model_call_complete *call, const sb_model_call_complete *lesser,
                             bool prefers_lesser)
{
    sb_model_call_complete before = *call;

    merge_text(&call->model, lesser->model, prefers_lesser);
    merge_text(&call->provider, lesser->provider, prefers_lesser);
    merge_text(&call->service_tier, lesser->service_tier, false);
    return !sb_str_equal(call->model, before.model) ||
           !sb_str_equal(call->provider, before.provider) ||
           !sb_str_equal(call->service_tier, before.service_tier);
}

/* A producer's estimate is for the counts that it had. A host that lacks the rates of the one
 * that priced the call leaves that price. */
static void price_again(struct event *event, bool has_new_usage, struct pricer *pricer)
{
    sb_model_call_complete before = event->call;
    bool is_reported = before.cost_source == SB_COST_REPORTED;
    int64_t figure = is_reported ? before.cost_picousd : before.reported_cost_picousd;

    if (has_new_usage || !before.cost_is_estimate)
        figure = 0;
    take_cost(event, &(sb_model_call_complete){
                         .cost_picousd = figure,
                         .cost_source = figure ? SB_COST_REPORTED : SB_COST_UNPRICED,
                         .cost_is_estimate = figure > 0,
                     });
    pricer_apply(pricer, event);
    if (event->call.cost_source == SB_COST_UNPRICED && before.cost_source != SB_COST_UNPRICED)
        take_cost(event, &before);
}

void merge_bills(struct event *kept, const struct event *other, enum merge_mode mode,
                 struct pricer *pricer)
{
    if (mode == MERGE_KEPT_IS_SUM)
        take_usage(kept, other);
    if (mode == MERGE_KEPT_IS_SUM || mode == MERGE_OTHER_IS_SUM)
        return;
    bool prefers_other = has_better_usage(other, kept, mode);
    bool disagree = mode == MERGE_PEER && outputs_disagree(&kept->call, &other->call);
    sb_model_call_complete lesser = prefers_other ? kept->call : other->call;
    sb_usage lesser_usage = lesser.usage ? *lesser.usage : (sb_usage){0};
    bool prefers_lesser_name = has_better_name(&lesser, prefers_other ? &other->call : &kept->call);

    if (prefers_other)
        take_usage(kept, other);
    bool has_grown = kept->call.usage && take_output(kept, &lesser_usage);
    if (disagree)
        dispute(kept);
    bool has_new_names = take_model_names(&kept->call, &lesser, prefers_lesser_name);
    if (is_billed(&lesser) && (!is_billed(&kept->call) || has_grown))
        take_cost(kept, &lesser);
    else if (!is_billed(&kept->call) && (has_grown || disagree || has_new_names))
        price_again(kept, has_grown || disagree, pricer);
    if (kept->call.cost_source == SB_COST_UNPRICED && lesser.cost_source != SB_COST_UNPRICED)
        take_cost(kept, &lesser);
}
