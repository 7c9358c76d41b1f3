#include "otlp/cache_hits.h"

#include "common/clock.h"
#include "otlp/payload.h"

/* Even a stand-in for a model on the loopback takes the first, and any provider the second. */
static const int64_t QUICKEST_REQUEST_NS = INT64_C(2) * NS_PER_MS;
static const int64_t QUICKEST_PROVIDER_NS = INT64_C(10) * NS_PER_MS;

/* Langfuse has LangChain's mark in its own usage, and not in the reply. */
static bool has_marked_usage(const struct item *item, struct otlp_request *request)
{
    const struct json *usage = request_parse(request, item_text(item, FACT_USAGE_TEXT));

    return usage && payload_says_free(request->parser, usage, "total_cost");
}

/* Many producers make a span only after its call, so speed counts only where it is known that the
 * span lasts as long as the request. */
static bool is_from_framework(const struct step *step, const struct item *item,
                              struct otlp_request *request)
{
    if (step->model.is_said_cached)
        return true;
    if (step->failed || step->quirks & QUIRK_EMBEDDING)
        return false;
    int64_t duration_ns = step->end_ns - step->start_ns;
    bool may_be_local = duration_ns > 0 && duration_ns < QUICKEST_PROVIDER_NS;

    if (may_be_local && step->quirks & QUIRK_HIDES_CACHE && !step->model.response_id.ptr &&
        !item_is_positive(item, FACT_COST))
        return true;
    if (!text_is_among(item->name, model_classes))
        return false;
    if (may_be_local && (duration_ns < QUICKEST_REQUEST_NS || step->model.grade == USAGE_MISSING))
        return true;
    return has_marked_usage(item, request);
}

/* LiteLLM also gives 0 for a model that it has no price for. A streamed hit has no key, but keeps
 * the cost of the call that it repeats. */
static bool is_from_gateway(const struct item *item, struct otlp_request *request)
{
    if (!item_has(item, FACT_GATEWAY_NOTES))
        return false;
    const struct json *notes = request_parse(request, item_text(item, FACT_GATEWAY_NOTES));

    if (!notes || !payload_says_free(request->parser, notes, "response_cost"))
        return false;
    const struct json *key = json_member(request->parser, notes, "cache_key");
    return (key && json_is_string(key)) || item_is_positive(item, FACT_COST);
}

enum cache_hit cache_hit_of(const struct step *step, const struct item *item,
                            struct otlp_request *request)
{
    if (is_from_gateway(item, request))
        return HIT_WITH_COPIES;
    if (!is_from_framework(step, item, request))
        return HIT_NONE;
    return step->quirks & QUIRK_LOGS_HITS ? HIT_WITH_COPIES : HIT_ALONE;
}
