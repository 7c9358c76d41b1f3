#include "daemon/pages.h"

#include "base/error.h"
#include "common/clock.h"
#include "daemon/queries.h"
#include "daemon/status.h"
#include "supervise/question.h"
#include "worker/link.h"

enum {
    PAGE_WAIT_MS = 12000,
    LOOK_UP_HEAD_START_MS = 1000, /* Off the usual wait for other plugins. */
};

bool pages_exist(const char *path, void *daemon)
{
    return page_folders_find(&((struct daemon *)daemon)->page_folders, path) != NULL;
}

/* One that came by no connection. */
static struct request *request_for(const char *target, int64_t arrival_ms)
{
    struct request *request = g_new(struct request, 1);

    *request = (struct request){.reply = g_string_new(NULL), .arrival_ms = arrival_ms};
    request_set_target(request, sb_str_of(target));
    return request;
}

static void look_up(const char *target, GString *out, void *daemon)
{
    if (g_str_equal(target, "status")) {
        status_write_json(out, daemon);
    } else if (*target == '/') {
        struct request *request = request_for(target, clock_ms() - LOOK_UP_HEAD_START_MS);

        queries_answer_plugin(request, daemon);
        sb_text_add(out, request->reply->str, request->reply->len);
        request_free(request);
    }
}

static void add_part(GString *words, const char *name, const char *value)
{
    if (!value)
        return;
    sb_text_puts(words, REQUEST_PART_MARK);
    sb_text_add(words, name, strlen(name) + 1);
    sb_text_add(words, value, strlen(value) + 1);
}

/* Of several instances with the same folder, the first answers. A reload need not wait for it. */
static struct answer *ask_first(struct daemon *daemon, const GString *words)
{
    struct answer *answer = NULL;

    pthread_rwlock_rdlock(&daemon->instances_lock);
    for (guint i = 0; !answer && i < daemon->instances->len; i++)
        answer = question_ask(daemon->instances->pdata[i], NULL, words);
    pthread_rwlock_unlock(&daemon->instances_lock);
    return answer;
}

static bool ask(struct request *request, struct daemon *daemon, const GString *words)
{
    int64_t deadline_ms = request->arrival_ms + PAGE_WAIT_MS;

    if (words->len > QUESTION_MAX_SIZE)
        return request_refuse(request, HTTP_STATUS_URI_TOO_LONG,
                              "the address and the cookies are too long");
    if (clock_ms() >= deadline_ms)
        return request_refuse(request, HTTP_STATUS_SERVICE_UNAVAILABLE,
                              "other pages are taking too long; try again");
    struct answer *answer = ask_first(daemon, words);
    if (!answer)
        return request_refuse(request, HTTP_STATUS_NOT_FOUND, "no plugin serves this path");
    answer->look_up = (struct look_up){look_up, daemon};
    answer_wait(answer, deadline_ms);
    request->status = answer->http_status;
    request->reply_type = request->own_reply_type = g_steal_pointer(&answer->content_type);
    request->reply_headers = g_steal_pointer(&answer->headers);
    sb_text_add(request->reply, answer->body->str, answer->body->len);
    answer_free(answer);
    return true;
}

static void answer_for(struct request *request, struct daemon *daemon, const char *sender)
{
    struct policy *policy = daemon_policy(daemon);
    char *folder = (char *)page_folders_find(&daemon->page_folders, request->path);
    g_autoptr(GString) words =
        queries_words(&(struct request){.path = folder, .query = request->query});

    add_part(words, "path", request->path);
    add_part(words, "query", request->query);
    add_part(words, "cookie", request->headers[HEADER_COOKIE]);
    add_part(words, "sender", sender);
    add_part(words, "scheme", policy->certificate ? "https" : "http");
    policy_unref(policy);
    ask(request, daemon, words);
}

void pages_answer(struct request *request, void *daemon)
{
    answer_for(request, daemon, NULL);
}

bool pages_fetch_for_owner(struct daemon *daemon, const char *path, GString *out, GError **error)
{
    struct request *request = request_for(path, clock_ms());

    if (pages_exist(request->path, daemon))
        answer_for(request, daemon, "owner");
    bool ok = request->status == HTTP_STATUS_OK;
    if (ok)
        sb_text_add(out, request->reply->str, request->reply->len);
    else if (request->reply->len)
        error_set(error, "%s", g_strchomp(request->reply->str));
    else
        error_set(error, "no plugin in the daemon's config serves %s", path);
    request_free(request);
    return ok;
}
