#include "otlp/otlp.h"

#include "base/lock.h"
#include "otlp/request.h"

struct otlp {
    pthread_mutex_t lock; /* Guards both. A request is read and delivered without it. */
    struct options *options;
    struct ignored_scopes ignored_scopes;
};

struct otlp *otlp_new(const struct config *config, GError **error)
{
    struct options *options = options_load(config, error);

    if (!options)
        return NULL;
    struct otlp *otlp = g_new(struct otlp, 1);
    *otlp = (struct otlp){PTHREAD_MUTEX_INITIALIZER, options};
    return otlp;
}

void otlp_free(struct otlp *otlp)
{
    if (!otlp)
        return;
    options_unref(otlp->options);
    g_free(otlp);
}

void otlp_adopt_settings(struct otlp *otlp, struct otlp *fresh)
{
    LOCKED(&otlp->lock);

    options_unref(otlp->options);
    otlp->options = options_ref(fresh->options);
    otlp_free(fresh);
}

struct ignored_scopes otlp_ignored_scopes(struct otlp *otlp)
{
    LOCKED(&otlp->lock);

    return otlp->ignored_scopes;
}

static void start(struct otlp *otlp, struct otlp_request *request, const struct otlp_sink *sink)
{
    LOCKED(&otlp->lock);

    request_init(request, otlp->options);
    request->explanation = sink->explanation;
    request->transformer = sink->transformer;
}

static void note_ignored_scopes(struct otlp *otlp, const struct ignored_scopes *scopes)
{
    LOCKED(&otlp->lock);

    ignored_scopes_merge(&otlp->ignored_scopes, scopes);
}

static const char *finish(struct otlp *otlp, struct otlp_request *request, struct otlp_sink *sink)
{
    if (!request->cause)
        request_deliver(request, sink);
    if (!request->cause && request->ignored_scopes)
        note_ignored_scopes(otlp, request->ignored_scopes);
    request_clear(request);
    return request->cause;
}

const char *otlp_read_protobuf(struct otlp *otlp, enum otlp_signal signal, sb_str body,
                               struct otlp_sink *sink)
{
    struct otlp_request request;

    start(otlp, &request, sink);
    request_read_protobuf(&request, signal, body);
    return finish(otlp, &request, sink);
}

const char *otlp_read_json(struct otlp *otlp, struct json_parser *parser, const struct json *root,
                           struct otlp_sink *sink)
{
    struct otlp_request request;

    start(otlp, &request, sink);
    request_read_json(&request, parser, root);
    return finish(otlp, &request, sink);
}
