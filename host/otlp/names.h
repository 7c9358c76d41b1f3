/* The names of agents, tools and providers, without what producers add to them. */
#ifndef HOST_OTLP_NAMES_H
#define HOST_OTLP_NAMES_H

#include "otlp/request.h"

/* Null if the item lacks the fact. */
static inline sb_str name_of_fact(struct otlp_request *request, const struct item *item,
                                  enum fact fact)
{
    if (!item_has(item, fact))
        return (sb_str){0};
    return text_mend(request->text, item_text(item, fact), TEXT_MAX_NAME);
}

/* Of the tool or agent that a span itself stands for. */
sb_str name_of_span(struct otlp_request *request, const struct item *item);

/* Whether a span's name ends with its model. */
bool name_is_of_model(const struct item *item);

/* Null unless the span stands for one phase of some work, as "tool.search.start-1" does. */
sb_str name_of_phase(const struct item *item);

/* Of whoever bills a step whose model is set. Null if the item does not say. */
sb_str name_of_provider(struct otlp_request *request, const struct item *item,
                        const struct step *step);

/* What follows the last dot. Null if there is no dot after the first byte. */
sb_str name_last_part(sb_str name);

/* Whether one of the words in the name is among `words`, in any case. */
bool name_has_word(sb_str name, const sb_str *words);

#endif
