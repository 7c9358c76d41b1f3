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
    size_t type_len = strcspn(type, "\r\n");
    const char *body = type + type_len + (type[type_len] != '\0');

    answer->http_status = status >= 200 && status <= 599 ? (unsigned)status : 500;
    answer->content_type = g_strstrip(g_strndup(type, type_len));
    sb_text_add(answer->body, body, reply->len - (size_t)(body - reply->str));
}

void question_answered(struct instance *instance, const struct message *message)
{
    LOCKED(&instance->lock);

    for (GList *link = instance->questions; link; link = link->next) {
        if (((struct answer *)link->data)->id == message->number) {
            fill(link->data, message->body);
            instance->questions = g_list_delete_link(instance->questions, link);
            break;
        }
    }
    pthread_cond_broadcast(&instance->changed);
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

    while (instance->child && g_list_find(instance->questions, answer) &&
           lock_wait(&instance->changed, &instance->lock, deadline_ms))
        ;
    instance->questions = g_list_remove(instance->questions, answer);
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
    g_string_free(answer->body, true);
    g_free(answer);
}
