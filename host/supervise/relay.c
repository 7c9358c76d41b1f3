/* Acts on a worker's messages. */
#include "base/lock.h"
#include "input/emitted.h"
#include "journal/subscribers.h"
#include "supervise/code_files.h"
#include "supervise/internal.h"

#include <inttypes.h>

static void relay_ready(struct instance *instance, const struct child *child)
{
    LOCKED(&instance->lock);
    g_strfreev(instance->paths);
    instance->paths = g_strsplit(child->message.body->str, "\n", -1);
    if (instance->context->page_folders)
        page_folders_add(instance->context->page_folders, instance->paths);
    instance->strict = false;
    instance->is_ready = true;
    instance->status.state = state_when_ready(instance->status.state);
    pthread_cond_broadcast(&instance->changed);
}

static void relay_prepared(struct instance *instance)
{
    LOCKED(&instance->lock);
    instance->strict = false;
    pthread_cond_broadcast(&instance->changed);
}

static void relay_output(struct instance *instance, const char *path)
{
    LOCKED(&instance->lock);
    if (!g_ptr_array_find_with_equal_func(instance->outputs, path, g_str_equal, NULL))
        g_ptr_array_add(instance->outputs, g_strdup(path));
}

static void relay_commit(struct instance *instance, const struct child *child)
{
    journal_advance_hold(instance->context->journal, &instance->hold, child->message.number);
    if (child->control->aside_count != instance_figures(instance).set_aside)
        health_check_aside(instance);
    LOCKED(&instance->lock);
    instance->status.set_aside = child->control->aside_count;
}

static void relay_loss(struct instance *instance, uint64_t count)
{
    g_autofree char *text = g_strdup_printf(
        "lost %" PRIu64 " events to damage in the journal, and goes on with the next", count);

    health_fault(instance, text, 0, false);
    LOCKED(&instance->lock);
    instance->status.lost += count;
}

static bool journal_emits(struct intake *intake, const GString *body, bool reserved)
{
    struct decoder *decoder = intake_borrow(intake);
    struct emitted header;

    for (size_t at = 0; at + sizeof header < body->len;) {
        memcpy(&header, body->str + at, sizeof header);
        sb_str id = {body->str + at + sizeof header, header.id_len};

        at += sizeof header + header.id_len + header.json_len + 1;
        if (at <= body->len)
            emitted_decode(decoder, (sb_str){id.ptr + id.len, header.json_len}, id, header.hops);
    }
    bool ok = appender_submit(intake, decoder, reserved ? INPUT_DERIVED : INPUT_PLUGINS, NULL);
    intake_return(intake, decoder);
    return ok;
}

/* The EMITTED_... bits. To wait for a slow plugin is no fault. */
static uint64_t take_emits(struct instance *instance, const GString *body, bool reserved)
{
    const struct context *context = instance->context;

    if (!reserved && journal_has_slow_reader(context->journal))
        return 0;
    if (body->len == 0 || journal_emits(context->intake, body, reserved))
        return EMITTED_SYNCED | (journal_has_slow_reader(context->journal) ? 0 : EMITTED_HAS_ROOM);
    if (!reserved)
        health_fault(instance, "waits, since the journal cannot take the events that it emitted", 0,
                     false);
    return 0;
}

static void relay_emits(struct instance *instance, const struct child *child)
{
    uint64_t result = take_emits(instance, child->message.body, child->message.number);

    /* The lock keeps a question from landing in the middle of the reply. */
    LOCKED(&instance->lock);
    link_send(child->link_fd, LINK_EMITTED, result, (sb_str){0});
}

static void relay_prices(struct instance *instance, const struct child *child)
{
    struct decoder *decoder = intake_borrow(instance->context->intake);
    uint64_t digest = prices_digest(decoder->prices);
    g_autoptr(GBytes) packed =
        digest != child->message.number ? prices_pack(decoder->prices) : NULL;
    sb_str body = {0};

    intake_return(instance->context->intake, decoder);
    if (packed)
        body.ptr = g_bytes_get_data(packed, &body.len);
    LOCKED(&instance->lock);
    link_send(child->link_fd, LINK_PRICES, digest, body);
}

static void relay_position(struct instance *instance, const struct child *child)
{
    const GString *name = child->message.body;
    uint64_t seq =
        name->len > 0 ? roster_position(name->str) : journal_head(instance->context->journal).seq;

    LOCKED(&instance->lock);
    link_send(child->link_fd, LINK_POSITION, seq, (sb_str){0});
}

void relay_message(struct instance *instance, struct child *child)
{
    const struct message *message = &child->message;

    switch (message->type) {
    case LINK_OUTPUT:
        relay_output(instance, message->body->str);
        break;
    case LINK_CODE:
        code_files_add(instance, message->body->str);
        break;
    case LINK_PREPARED:
        relay_prepared(instance);
        break;
    case LINK_READY:
        relay_ready(instance, child);
        break;
    case LINK_COMMITTED:
        relay_commit(instance, child);
        break;
    case LINK_EMIT:
        relay_emits(instance, child);
        break;
    case LINK_ASK_PRICES:
        relay_prices(instance, child);
        break;
    case LINK_ASK_POSITION:
        relay_position(instance, child);
        break;
    case LINK_ANSWER:
        question_answered(instance, message);
        break;
    case LINK_LOOK_UP:
        question_needs_look_up(instance, child);
        break;
    case LINK_FAILED:
        lifecycle_note_progress(&instance->lifecycle);
        health_trouble(instance);
        health_callback_fault(instance, message->body->str, (uint8_t)message->number,
                              message->number != LINK_NO_EVENT);
        break;
    case LINK_RETRYING:
        instance_set_state(instance, STATE_RETRYING);
        health_callback_fault(instance, message->body->str, (uint8_t)message->number,
                              message->number != LINK_NO_EVENT);
        break;
    case LINK_RESUMED:
        instance_set_state(instance, STATE_RUNNING);
        break;
    case LINK_LOST:
        relay_loss(instance, message->number);
        break;
    default:
        child_kill(child, "broke the protocol, and was killed");
    }
}
