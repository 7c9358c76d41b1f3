/* Tells operators, and through events other plugins, when a plugin fails and recovers. */
#include "base/io.h"
#include "base/lock.h"
#include "base/secrets.h"
#include "common/json_writer.h"
#include "input/emitted.h"
#include "supervise/internal.h"

#include <signalbus/text.h>
#include <sys/stat.h>

enum {
    CALM_TO_RECOVER_MS = 1000,
    CALM_TO_FORGET_MS = 600000, /* After this, faults are logged in full again. */
    FREE_SPACE_PER_ASIDE = 8,
    LEAST_ASIDE_TO_ANNOUNCE = 1 << 20,
};

static void emit_health(struct instance *instance, const char *type, const char *message)
{
    struct instance_status status = instance_status(instance);
    struct intake *intake = instance->context->intake;
    g_autoptr(GString) text = g_string_new(NULL);
    struct json_writer json = {text};

    json_begin_object(&json, NULL);
    json_put_string(&json, "type", type);
    json_put_string(&json, "plugin", status.name);
    json_put_uint(&json, "backlog", status.backlog);
    json_put_string(&json, "error", status.last_error);
    json_put_string(&json, "message", message);
    json_end_object(&json);
    instance_status_clear(&status);

    /* The count of hops ends a plugin's failing on news of its own failure. */
    if (instance->faults.hops >= EVENT_MAX_HOPS)
        return;
    struct decoder *decoder = intake_borrow(intake);
    emitted_decode(decoder, sb_text_view(text), (sb_str){0}, instance->faults.hops + 1U);
    appender_submit(intake, decoder, INPUT_DERIVED, NULL);
    intake_return(intake, decoder);
}

static void record_error(struct instance *instance, const char *text)
{
    LOCKED(&instance->lock);
    g_free(instance->status.last_error);
    instance->status.last_error = g_strdup(text);
}

static char *make_presentable(const char *text, gssize len)
{
    g_autofree char *valid = g_utf8_make_valid(text, len);

    return secrets_hide(valid);
}

/* The alert's message has the first `public_len` bytes of the text. */
static void report_fault(struct instance *instance, const char *text, size_t public_len,
                         uint8_t hops, bool blames_event)
{
    struct faults *faults = &instance->faults;
    const char *name = instance->spec->name;
    g_autofree char *valid = make_presentable(text, -1);
    g_autofree char *summary = make_presentable(text, (gssize)public_len);
    g_autofree char *message = g_strdup_printf("plugin %s: %s", name, summary);
    int64_t now_ms = clock_ms();

    if (now_ms - faults->last_ms > CALM_TO_FORGET_MS)
        faults->complaint = (struct complaint){0};
    log_complain_at(LEVEL_ERROR, &faults->complaint, "plugin %s: %s", name, valid);
    faults->last_ms = now_ms;
    faults->hops = hops;
    faults->blamed_event = blames_event;
    faults->offset_then = instance->hold.offset;
    faults->handled_then = instance_figures(instance).handled;
    record_error(instance, valid);
    /* Under `run`, what plugins get depends on the input alone. */
    if (!faults->announced && instance->files.durable) {
        faults->announced = true;
        emit_health(instance, "PluginFailed", message);
    }
}

void health_fault(struct instance *instance, const char *text, uint8_t hops, bool blames_event)
{
    report_fault(instance, text, strlen(text), hops, blames_event);
}

/* A callback's words may quote the event, and alerts leave the machine. Only a
 * start such as "ValueError at handlers.py:12" is known to be harmless. */
void health_callback_fault(struct instance *instance, const char *text, uint8_t hops,
                           bool blames_event)
{
    static GRegex *public_part;
    g_autoptr(GMatchInfo) match = NULL;
    int len = (int)strlen(text);

    if (g_once_init_enter(&public_part))
        g_once_init_leave(&public_part,
                          g_regex_new("^.*?(: [A-Za-z_]\\w* at [\\w.<>-]+:\\d+)?(?=: |$)",
                                      G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL));
    g_regex_match(public_part, text, 0, &match);
    g_match_info_fetch_pos(match, 0, NULL, &len);
    report_fault(instance, text, (size_t)len, hops, blames_event);
}

void health_check_aside(struct instance *instance)
{
    struct faults *faults = &instance->faults;
    uint64_t free_space = io_free_space(instance->files.aside);
    struct stat info;

    if (!instance->files.durable || fstat(instance->files.aside, &info) != 0)
        return;
    uint64_t size = (uint64_t)info.st_blocks * S_BLKSIZE;
    faults->aside_announced = MIN(faults->aside_announced, size);
    if (size < MAX(free_space / FREE_SPACE_PER_ASIDE, LEAST_ASIDE_TO_ANNOUNCE) ||
        size < faults->aside_announced + faults->aside_announced / 2)
        return;
    faults->aside_announced = size;
    g_autofree char *taken = g_format_size_full(size, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *left = g_format_size_full(free_space, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *text = g_strdup_printf(
        "its set-aside events take %s, and the disk has %s left; mend it and run `signalbus "
        "replay %s`",
        taken, left, instance->spec->name);

    /* This is news even if the plugin is known to fail. */
    faults->announced = false;
    faults->complaint = (struct complaint){0};
    health_fault(instance, text, 0, true);
}

void health_trouble(struct instance *instance)
{
    LOCKED(&instance->lock);
    instance->status.troubled = true;
}

/* Where an event was to blame, only handling another one is proof. */
static bool seems_well(struct instance *instance)
{
    const struct faults *faults = &instance->faults;
    struct instance_status status = instance_figures(instance);

    if (!instance->is_ready || status.state == STATE_RETRYING)
        return false;
    bool moves_on = status.backlog == 0 || instance->hold.offset > faults->offset_then;
    return status.handled > faults->handled_then || (!faults->blamed_event && moves_on);
}

void health_check_recovery(struct instance *instance)
{
    struct faults *faults = &instance->faults;

    if (!faults->announced || clock_ms() - faults->last_ms < CALM_TO_RECOVER_MS ||
        !seems_well(instance))
        return;
    g_autofree char *message = g_strdup_printf("plugin %s: recovered", instance->spec->name);
    instance_set_state(instance, STATE_RUNNING);
    faults->announced = false;
    lifecycle_note_progress(&instance->lifecycle);
    log_info("%s", message);
    emit_health(instance, "PluginRecovered", message);
}
