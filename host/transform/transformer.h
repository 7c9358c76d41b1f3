/* Takes events through the transforms. It is for one thread at a time.
 *
 * What it puts into an event lives until its next call. It changes only the event's own struct,
 * never what that points to. */
#ifndef HOST_TRANSFORM_TRANSFORMER_H
#define HOST_TRANSFORM_TRANSFORMER_H

#include "event/event.h"
#include "transform/transforms.h"

struct transformer;

/* NULL if there is no transform. Only transformer_apply() needs one that is not. */
struct transformer *transformer_new(struct transforms *transforms);
void transformer_free(struct transformer *transformer);

/* About how much memory it keeps between events. */
size_t transformer_size(const struct transformer *transformer);

/* False if the event is dropped. Of an amendment it changes both forms, takes away one that is
 * dropped, and names the amended event as that was named when it went through. */
bool transformer_apply(struct transformer *transformer, struct event *event);

/* Hands over the counts of transformer_apply(), and starts afresh. */
struct transform_counts *transformer_take_counts(struct transformer *transformer);

/* The service that a model call with this service and these labels would get. */
sb_str transformer_service(struct transformer *transformer, sb_str service, const sb_label *labels,
                           uint32_t label_count);

/* Whether transformer_provider() can give anything. */
bool transformer_sets_provider(const struct transformer *transformer);

/* The provider that a `set` or a `lookup` would give this model call, or null. Its usage is read
 * before it is transformed, and the provider tells what the counts include. */
sb_str transformer_provider(struct transformer *transformer, const sb_event *call);

/* Transforms a model call that stands for whoever asks a plugin a question, and counts nothing.
 * No `set` or `lookup` replaces a label that it has: an operator may ask about any team. */
void transformer_rename_asker(struct transformer *transformer, struct event *call);

/* The run as `heir` may inherit from it: its labels and its name are removed, hashed and masked as
 * if `heir` had come with them. */
const sb_agent_run_complete *transformer_screen(struct transformer *transformer,
                                                const struct event *heir,
                                                const sb_agent_run_complete *run);

#endif
