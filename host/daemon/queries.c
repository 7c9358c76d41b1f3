#include "daemon/queries.h"

#include "common/json_writer.h"
#include "daemon/asker.h"
#include "daemon/metrics.h"
#include "supervise/question.h"
#include "json/json.h"

enum {
    ANSWER_WAIT_MS = 2000
};

/* The parameters that are the host's own. */
struct choice {
    char *only;     /* The value of "plugin". */
    bool wants_all; /* "all" is given. */
};

static char *decode_word(const char *start, const char *end)
{
    g_autofree char *spaced = g_strdelimit(g_strndup(start, (size_t)(end - start)), "+", ' ');
    g_autofree char *word = request_unescape(spaced, spaced + strlen(spaced));

    return g_utf8_make_valid(word, -1);
}

/* The words of a question, as question_ask() takes them. */
static GString *words_of(const struct request *request, struct choice *choice)
{
    GString *words = g_string_new_len(request->path, (gssize)strlen(request->path) + 1);
    g_auto(GStrv) pairs = g_strsplit(request->query ? request->query : "", "&", -1);

    for (char **pair = pairs; *pair; pair++) {
        const char *equals = strchrnul(*pair, '=');
        g_autofree char *name = decode_word(*pair, equals);
        g_autofree char *value = decode_word(equals + (*equals == '='), strchr(equals, '\0'));

        sb_text_add(words, name, strlen(name) + 1);
        sb_text_add(words, value, strlen(value) + 1);
        if (g_str_equal(name, "all"))
            choice->wants_all = !g_str_equal(value, "0") && !g_str_equal(value, "false");
        if (!choice->only && g_str_equal(name, "plugin"))
            choice->only = g_steal_pointer(&value);
    }
    return words;
}

/* Asks all at once, so that instances which hang cost one wait between them. */
static GPtrArray *ask_instances(struct daemon *daemon, const char *only, const GString *words,
                                int64_t deadline_ms)
{
    GPtrArray *answers = g_ptr_array_new_with_free_func((GDestroyNotify)answer_free);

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

static void answer_metrics(struct request *request, struct daemon *daemon, const GPtrArray *answers)
{
    g_autoptr(GString) joined = g_string_new(NULL);

    for (guint i = 0; i < answers->len; i++) {
        const struct answer *answer = answers->pdata[i];

        if (answer->http_status == HTTP_STATUS_OK)
            g_string_append_printf(joined, "%s\n", answer->body->str);
    }
    request->status = HTTP_STATUS_OK;
    request->reply_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write_host(request->reply, daemon);
    metrics_regroup(request->reply, joined->str);
}

/* A body that is not JSON goes as text. */
static void write_body(struct json_writer *json, struct json_parser *parser, const GString *body)
{
    const char *cause;
    const struct json *root = json_parse(parser, sb_text_view(body), &cause);

    if (root) {
        json_put_raw(json, "body", json_one_line(parser, root));
        return;
    }
    g_autofree char *text = g_utf8_make_valid(body->str, (gssize)body->len);
    json_put_string(json, "body", text);
}

static void answer_from_all(struct request *request, const GPtrArray *answers)
{
    struct json_writer json = {request->reply};
    struct json_parser *parser = json_parser_new();

    request->status = HTTP_STATUS_OK;
    request->reply_type = TYPE_JSON;
    json_begin_object(&json, NULL);
    json_begin_array(&json, "answers");
    for (guint i = 0; i < answers->len; i++) {
        const struct answer *answer = answers->pdata[i];

        json_begin_object(&json, NULL);
        json_put_string(&json, "plugin", answer->plugin);
        json_put_uint(&json, "status", answer->http_status);
        write_body(&json, parser, answer->body);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
    json_parser_free(parser);
}

/* An instance that does not answer must not hide another's refusal. */
static unsigned rank_of(const struct answer *answer)
{
    return answer->http_status == HTTP_STATUS_TOO_MANY_REQUESTS ? UINT_MAX : answer->http_status;
}

/* Of equal statuses the longest wins, so that an instance with nothing to say hides no other. */
static bool outranks(const struct answer *a, const struct answer *b)
{
    if (rank_of(a) != rank_of(b))
        return rank_of(a) > rank_of(b);
    return a->body->len > b->body->len;
}

static void answer_from_plugin(struct request *request, const GPtrArray *answers)
{
    struct answer *highest = NULL;

    for (guint i = 0; i < answers->len; i++) {
        struct answer *answer = answers->pdata[i];

        if (!highest || outranks(answer, highest))
            highest = answer;
    }
    if (!highest) {
        request_refuse(request, HTTP_STATUS_NOT_FOUND, "no plugin serves this path");
        return;
    }
    request->status = highest->http_status;
    request->reply_type = request->own_reply_type = g_steal_pointer(&highest->content_type);
    sb_text_add(request->reply, highest->body->str, highest->body->len);
}

static void answer_query(struct request *request, struct daemon *daemon, bool is_from_plugin)
{
    struct choice choice = {0};
    g_autoptr(GString) words = words_of(request, &choice);
    g_autofree char *only = choice.only;

    if (!is_from_plugin)
        asker_transform(words, daemon->context.intake);
    if (words->len > QUESTION_MAX_SIZE) {
        request_refuse(request, HTTP_STATUS_URI_TOO_LONG,
                       "the query is longer than the limit of 16 KiB");
        return;
    }
    g_autoptr(GPtrArray) answers =
        ask_instances(daemon, only, words, request->arrival_ms + ANSWER_WAIT_MS);
    if (g_str_equal(request->path, "/metrics"))
        answer_metrics(request, daemon, answers);
    else if (choice.wants_all)
        answer_from_all(request, answers);
    else
        answer_from_plugin(request, answers);
}

void queries_answer(struct request *request, void *daemon)
{
    answer_query(request, daemon, false);
}

void queries_answer_plugin(struct request *request, void *daemon)
{
    answer_query(request, daemon, true);
}

GString *queries_words(const struct request *request)
{
    struct choice choice = {0};
    GString *words = words_of(request, &choice);

    g_free(choice.only);
    return words;
}
