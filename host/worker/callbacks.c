/* Callbacks without an event: timers, and responders for the daemon's port. */
#include "common/clock.h"
#include "worker/internal.h"

#include <signalbus/text.h>

enum {
    LONGEST_CATCH_UP_MS = 1000
};

struct callback {
    sb_callback function;
    void *user;
};

struct timer {
    struct callback callback;
    int64_t period_ms;
    int64_t due_ms;
    struct retrying retrying;
    bool emits; /* It has done so before, so it waits while the worker is pushed back. */
};

struct question {
    uint64_t id;
    uint64_t head; /* Of the journal, when it was asked. */
    int64_t due_ms;
    GString *words;
};

static sb_status api_every(const sb_host *host, int64_t ms, sb_callback function, void *user)
{
    struct worker *worker = worker_of(host);

    if (ms < 1 || !function)
        return host->fail(host, SB_FAIL, "every() needs a callback and at least 1 ms");
    ms = MIN(ms, INT64_MAX / 4);
    struct timer timer = {{function, user}, ms, clock_ms() + ms};
    g_array_append_val(worker->callbacks.timers, timer);
    worker->callbacks.next_timer_ms = MIN(worker->callbacks.next_timer_ms, timer.due_ms);
    return SB_OK;
}

static sb_status api_serve(const sb_host *host, const char *path, sb_callback function, void *user)
{
    struct callback responder = {function, user};

    if (!path || *path != '/' || strchr(path, '\n') || !function)
        return host->fail(host, SB_FAIL, "serve() needs a path that starts with / and a callback");
    g_hash_table_insert(worker_of(host)->callbacks.responders, g_strdup(path),
                        g_memdup2(&responder, sizeof responder));
    return SB_OK;
}

static sb_status api_serve_pages(const sb_host *host, const char *folder, sb_callback function,
                                 void *user)
{
    struct callback responder = {function, user};

    if (!folder || !function || !g_regex_match_simple("^/(?!v1/)[a-z0-9_-]+/\\z", folder, 0, 0))
        return host->fail(host, SB_FAIL,
                          "serve_pages() needs a folder such as /name/, not /v1/, and a callback");
    g_hash_table_insert(worker_of(host)->callbacks.responders,
                        g_strconcat(PAGES_MARK, folder, NULL),
                        g_memdup2(&responder, sizeof responder));
    return SB_OK;
}

static const char *next_word(const char *word)
{
    return word + strlen(word) + 1;
}

static const char *api_parameter(const sb_host *host, const char *name)
{
    const struct question *question = worker_of(host)->callbacks.question;

    if (!question)
        return NULL;
    const char *end = question->words->str + question->words->len;
    for (const char *key = next_word(question->words->str); key < end;
         key = next_word(next_word(key))) {
        if (g_str_equal(key, name))
            return next_word(key);
    }
    return NULL;
}

static const char *api_request(const sb_host *host, const char *part)
{
    g_autofree char *name = g_strconcat(REQUEST_PART_MARK, part, NULL);

    return api_parameter(host, name);
}

static sb_status api_respond_header(const sb_host *host, const char *name, const char *value)
{
    if (!g_regex_match_simple("^[A-Za-z0-9-]+\\z", name, G_REGEX_RAW, 0) ||
        g_regex_match_simple("[\\x00-\\x1f\\x7f]", value, G_REGEX_RAW, 0))
        return host->fail(host, SB_FAIL, "respond_header() needs a plain name and one line");
    g_string_append_printf(worker_of(host)->callbacks.answer_headers, ANSWER_HEADER_MARK "%s: %s",
                           name, value);
    return SB_OK;
}

static sb_str api_look_up(const sb_host *host, const char *target)
{
    struct worker *worker = worker_of(host);
    const struct question *question = worker->callbacks.question;

    if (!question || !send_and_wait(worker, LINK_LOOK_UP, question->id, sb_str_of(target)) ||
        !worker->message.number)
        return (sb_str){0};
    g_string_truncate(worker->callbacks.looked_up, 0);
    sb_text_add(worker->callbacks.looked_up, worker->message.body->str, worker->message.body->len);
    return sb_text_view(worker->callbacks.looked_up);
}

static void api_respond(const sb_host *host, int32_t http_status, const char *content_type,
                        const char *body, size_t len)
{
    GString *answer = worker_of(host)->callbacks.answer;

    g_string_printf(answer, "%d %s", http_status, content_type);
    g_string_truncate(answer, strcspn(answer->str, "\r\n"));
    sb_text_puts(answer, "\n");
    sb_text_add(answer, body, len);
}

static sb_status call(struct worker *worker, struct callback callback)
{
    plugin_enter(&worker->plugin, PHASE_CALLBACK);
    sb_status status = callback.function(&worker->plugin.api, callback.user);
    plugin_leave(&worker->plugin);
    if (status != SB_OK && status != SB_RETRY)
        failure_report(worker, LINK_FAILED, PHASE_CALLBACK);
    return status;
}

static bool must_wait_for_room(const struct worker *worker, const struct timer *timer)
{
    return timer->emits && worker->scheduler.state == SCHEDULER_PUSHED_BACK;
}

/* The period counts from the end of the call, so that a slow timer leaves time for events. */
static void run_timer(struct worker *worker, struct timer *timer)
{
    worker->transaction.needs_flush = true;
    worker->callbacks.has_emitted = false;
    sb_status status = call(worker, timer->callback);
    if (worker->callbacks.has_emitted)
        timer->emits = true;
    /* To pass on the SB_RETRY of `sync` is no fault of the plugin's. */
    if (status == SB_RETRY && !must_wait_for_room(worker, timer)) {
        timer->retrying.tries++;
        failure_report(worker, LINK_RETRYING, PHASE_CALLBACK);
    } else {
        failure_resumed(worker, &timer->retrying);
        timer->retrying.tries = 0;
    }
    timer->due_ms = clock_ms() + scheduler_timer_pause_ms(timer->retrying.tries, timer->period_ms);
}

static void run_timers(struct worker *worker, int64_t now_ms)
{
    worker->callbacks.next_timer_ms = CLOCK_NEVER;
    for (guint i = 0; i < worker->callbacks.timers->len; i++) {
        /* A copy, since the callback may add a timer and so move the array. */
        struct timer timer = g_array_index(worker->callbacks.timers, struct timer, i);

        if (must_wait_for_room(worker, &timer))
            timer.due_ms = MAX(timer.due_ms, worker->scheduler.next_offer_ms);
        else if (timer.due_ms <= now_ms)
            run_timer(worker, &timer);
        g_array_index(worker->callbacks.timers, struct timer, i) = timer;
        worker->callbacks.next_timer_ms = MIN(worker->callbacks.next_timer_ms, timer.due_ms);
    }
}

void callbacks_queue_question(struct worker *worker)
{
    const GString *body = worker->message.body;
    struct question question = {worker->message.number, worker->journal->head,
                                clock_ms() + LONGEST_CATCH_UP_MS,
                                g_string_new_len(body->str, (gssize)body->len)};

    /* Pages do not wait for the events before them. */
    if (g_str_has_prefix(body->str, PAGES_MARK))
        question.head = 0;
    worker->callbacks.questions_read++;
    g_queue_push_tail(&worker->callbacks.questions, g_memdup2(&question, sizeof question));
}

static void question_free(void *question)
{
    g_string_free(((struct question *)question)->words, true);
    g_free(question);
}

static void answer(struct worker *worker, struct question *question)
{
    const struct callback *responder =
        g_hash_table_lookup(worker->callbacks.responders, question->words->str);

    g_string_assign(worker->callbacks.answer, "500 text/plain\nthe plugin gave no answer\n");
    g_string_truncate(worker->callbacks.answer_headers, 0);
    worker->callbacks.question = question;
    if (responder)
        call(worker, *responder);
    worker->callbacks.question = NULL;
    g_string_insert(worker->callbacks.answer, (gssize)strcspn(worker->callbacks.answer->str, "\n"),
                    worker->callbacks.answer_headers->str);
    link_send(worker->orders.link_fd, LINK_ANSWER, question->id,
              sb_text_view(worker->callbacks.answer));
    question_free(question);
}

void callbacks_run(struct worker *worker, int64_t now_ms)
{
    if (now_ms >= worker->callbacks.next_timer_ms)
        run_timers(worker, now_ms);
    while (worker->callbacks.questions_read < worker->control->questions &&
           link_receive(worker->orders.link_fd, &worker->message))
        callbacks_queue_question(worker);
    while (worker->callbacks.questions.head) {
        const struct question *first = worker->callbacks.questions.head->data;

        if (worker->transaction.progress.live.offset < first->head && now_ms < first->due_ms)
            break;
        answer(worker, g_queue_pop_head(&worker->callbacks.questions));
    }
}

char *callbacks_paths(const struct worker *worker)
{
    g_autofree char **paths =
        (char **)g_hash_table_get_keys_as_array(worker->callbacks.responders, NULL);

    return g_strjoinv("\n", paths);
}

void callbacks_init(struct worker *worker)
{
    worker->plugin.api.every = api_every;
    worker->plugin.api.serve = api_serve;
    worker->plugin.api.parameter = api_parameter;
    worker->plugin.api.respond = api_respond;
    worker->plugin.api.serve_pages = api_serve_pages;
    worker->plugin.api.request = api_request;
    worker->plugin.api.respond_header = api_respond_header;
    worker->plugin.api.look_up = api_look_up;
    worker->callbacks.timers = g_array_new(false, false, sizeof(struct timer));
    worker->callbacks.responders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    worker->callbacks.answer = g_string_new(NULL);
    worker->callbacks.answer_headers = g_string_new(NULL);
    worker->callbacks.looked_up = g_string_new(NULL);
    worker->callbacks.next_timer_ms = CLOCK_NEVER;
}

void callbacks_clear(struct worker *worker)
{
    g_array_unref(worker->callbacks.timers);
    g_hash_table_unref(worker->callbacks.responders);
    g_string_free(worker->callbacks.answer, true);
    g_string_free(worker->callbacks.answer_headers, true);
    g_string_free(worker->callbacks.looked_up, true);
    g_queue_clear_full(&worker->callbacks.questions, question_free);
}
