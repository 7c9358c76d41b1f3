#include "supervise/question.h"

#include "base/lock.h"
#include "common/json_writer.h"
#include "supervise/internal.h"

#include <signalbus/text.h>

struct answer *question_ask(struct instance *instance, const char *only, const GString *words)
{
    LOCKED(&instance->lock);

    if ((only && !g_str_equal(only, instance->status.name)) || !instance->paths ||
        !g_strv_contains((const char *const *)instance->paths, words->str))
        return NULL;
    struct answer *answer = g_new(struct answer, 1);
    struct child *child = instance->child;

    *answer = (struct answer){instance, ++instance->questions_asked, .body = g_string_new(NULL)};
    answer->plugin = g_strdup(instance->status.name);
    instance->askers++;
    if (child && instance->status.state == STATE_RUNNING &&
        link_offer(child->link_fd, LINK_QUESTION, answer->id, sb_text_view(words))) {
        instance->questions = g_list_prepend(instance->questions, answer);
        child->control->questions++;
        subscription_ring(&child->control->subscription);
    }
    return answer;
}

static void fill(struct answer *answer, const GString *reply)
{
    char *type = NULL;
    uint64_t status = g_ascii_strtoull(reply->str, &type, 10);
    size_t type_len = strcspn(type, ANSWER_HEADER_MARK "\n");
    size_t head_len = strcspn(type, "\n");
    const char *body = type + head_len + (type[head_len] != '\0');

    answer->http_status = status >= 200 && status <= 599 ? (unsigned)status : 500;
    answer->content_type = g_strstrip(g_strndup(type, type_len));
    if (head_len > type_len) {
        g_autofree char *headers = g_strndup(type + type_len + 1, head_len - type_len - 1);

        answer->headers = g_strsplit(headers, ANSWER_HEADER_MARK, -1);
    }
    sb_text_add(answer->body, body, reply->len - (size_t)(body - reply->str));
}

/* With the lock held. NULL if its asker has given up. */
static struct answer *find_open(const struct instance *instance, uint64_t id)
{
    for (const GList *link = instance->questions; link; link = link->next) {
        if (((struct answer *)link->data)->id == id)
            return link->data;
    }
    return NULL;
}

void question_answered(struct instance *instance, const struct message *message)
{
    LOCKED(&instance->lock);
    struct answer *answer = find_open(instance, message->number);

    if (!answer)
        return;
    fill(answer, message->body);
    instance->questions = g_list_remove(instance->questions, answer);
    pthread_cond_broadcast(&instance->changed);
}

void question_needs_look_up(struct instance *instance, const struct child *child)
{
    LOCKED(&instance->lock);
    struct answer *answer = find_open(instance, child->message.number);

    if (!answer) {
        link_send(child->link_fd, LINK_LOOKED_UP, false, (sb_str){0});
        return;
    }
    g_free(answer->wanted);
    answer->wanted = g_strdup(child->message.body->str);
    pthread_cond_broadcast(&instance->changed);
}

void question_await_askers(struct instance *instance)
{
    LOCKED(&instance->lock);

    while (instance->askers > 0)
        pthread_cond_wait(&instance->changed, &instance->lock);
}

/* With the lock held, which it lets go meanwhile: the look-up may ask about this instance. */
static void supply_wanted(struct answer *answer)
{
    struct instance *instance = answer->instance;
    g_autofree char *target = g_steal_pointer(&answer->wanted);
    g_autoptr(GString) found = g_string_new(NULL);

    pthread_mutex_unlock(&instance->lock);
    if (answer->look_up.run)
        answer->look_up.run(target, found, answer->look_up.data);
    pthread_mutex_lock(&instance->lock);
    if (find_open(instance, answer->id))
        link_send(instance->child->link_fd, LINK_LOOKED_UP, found->len > 0, sb_text_view(found));
}

static void explain_silence(GString *body, const char *name)
{
    g_autofree char *text = g_strdup_printf("plugin %s does not answer", name);
    struct json_writer json = {body};

    json_begin_object(&json, NULL);
    json_put_string(&json, "error", text);
    json_end_object(&json);
    json_end_line(&json);
}

void answer_wait(struct answer *answer, int64_t deadline_ms)
{
    struct instance *instance = answer->instance;
    LOCKED(&instance->lock);

    while (find_open(instance, answer->id) && (answer->wanted || clock_ms() < deadline_ms)) {
        if (answer->wanted)
            supply_wanted(answer);
        else
            lock_wait(&instance->changed, &instance->lock, deadline_ms);
    }
    instance->questions = g_list_remove(instance->questions, answer);
    if (--instance->askers == 0 && !instance->child)
        pthread_cond_broadcast(&instance->changed);
    if (answer->http_status)
        return;
    answer->http_status = 503;
    answer->content_type = g_strdup("application/json");
    explain_silence(answer->body, instance->status.name);
}

void answer_free(struct answer *answer)
{
    g_free(answer->plugin);
    g_free(answer->content_type);
    g_strfreev(answer->headers);
    g_free(answer->wanted);
    g_string_free(answer->body, true);
    g_free(answer);
}
