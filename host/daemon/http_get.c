/* GET /healthz, /metrics, and the paths that plugins serve. */
#include "common/clock.h"
#include "daemon/metrics.h"
#include "daemon/request.h"
#include "supervise/question.h"

#include <signalbus/text.h>

enum {
    ANSWER_WAIT_MS = 2000
};

void http_answer_health(struct request *request)
{
    if (intake_status(request->daemon->context.intake).is_failing) {
        request_refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "the journal cannot take events");
        return;
    }
    request->status = MHD_HTTP_OK;
    request->reply_type = TYPE_TEXT;
    sb_text_puts(request->reply, "ok\n");
}

static enum MHD_Result add_parameter(void *words, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value ? value : "", -1);

    sb_text_add(words, name, strlen(name) + 1);
    sb_text_add(words, valid, strlen(valid) + 1);
    return MHD_YES;
}

/* Asks all at once, so that instances which hang cost one wait between them. */
static GPtrArray *ask_instances(const struct request *request, const GString *words)
{
    const char *only =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, "plugin");
    GPtrArray *answers = g_ptr_array_new_with_free_func((GDestroyNotify)answer_free);
    struct daemon *daemon = request->daemon;
    int64_t deadline_ms = clock_ms() + ANSWER_WAIT_MS;

    pthread_rwlock_rdlock(&daemon->instances_lock);
    for (guint i = 0; i < daemon->instances->len; i++) {
        struct answer *answer = question_ask(daemon->instances->pdata[i], only, words);

        if (answer)
            g_ptr_array_add(answers, answer);
    }
    for (guint i = 0; i < answers->len; i++)
        answer_wait(answers->pdata[i], deadline_ms);
    pthread_rwlock_unlock(&daemon->instances_lock);
    return answers;
}

/* NULL if the request was refused. */
static GPtrArray *collect_answers(struct request *request)
{
    g_autoptr(GString) words = g_string_new_len(request->path, (gssize)strlen(request->path) + 1);

    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter, words);
    if (words->len <= QUESTION_MAX_SIZE)
        return ask_instances(request, words);
    request_refuse(request, MHD_HTTP_URI_TOO_LONG, "the query is longer than the limit of 16 KiB");
    return NULL;
}

void http_answer_metrics(struct request *request)
{
    g_autoptr(GPtrArray) answers = collect_answers(request);
    g_autoptr(GString) joined = g_string_new(NULL);

    if (!answers)
        return;
    for (guint i = 0; i < answers->len; i++) {
        const struct answer *answer = answers->pdata[i];

        if (answer->http_status == MHD_HTTP_OK)
            g_string_append_printf(joined, "%s\n", answer->body->str);
    }
    request->status = MHD_HTTP_OK;
    request->reply_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write_host(request->reply, request->daemon);
    metrics_regroup(request->reply, joined->str);
}

void http_answer_plugin(struct request *request)
{
    g_autoptr(GPtrArray) answers = collect_answers(request);
    struct answer *highest = NULL;

    for (guint i = 0; answers && i < answers->len; i++) {
        struct answer *answer = answers->pdata[i];

        if (!highest || answer->http_status > highest->http_status)
            highest = answer;
    }
    if (highest) {
        request->status = highest->http_status;
        request->reply_type = request->own_reply_type = g_steal_pointer(&highest->content_type);
        sb_text_add(request->reply, highest->body->str, highest->body->len);
    } else if (answers) {
        request_refuse(request, MHD_HTTP_NOT_FOUND, "no plugin serves this path");
    }
}
