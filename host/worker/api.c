/* The host's functions for reporting, options, reading events and saved state. */
#include "base/log.h"
#include "event/write.h"
#include "expr/template.h"
#include "worker/internal.h"

#include <signalbus/text.h>

SB_PRINTF(2, 3) static void api_log(const sb_host *host, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    log_line("plugin %s: %s", host->instance, message);
}

SB_PRINTF(3, 4)
static sb_status api_fail(const sb_host *host, sb_status status, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_string_vprintf(worker_of(host)->cause, format, args);
    va_end(args);
    return status;
}

static void api_retry_after(const sb_host *host, int64_t ms)
{
    worker_of(host)->retry_after_ms = ms;
}

static sb_value api_option_at(const sb_host *host, const char *name, size_t index,
                              const char **suffix)
{
    return settings_at(worker_of(host)->settings, name, index, suffix);
}

static sb_value api_option(const sb_host *host, const char *name)
{
    return api_option_at(host, name, 0, NULL);
}

/* Names the option that `text` came from, if any, so that the error points at its line. */
static void fail_to_compile(const sb_host *host, const char *text, const GError *error)
{
    const struct worker *worker = worker_of(host);
    const GPtrArray *entries = worker->spec->section->entries;

    api_fail(host, SB_FAIL, "%s", error->message);
    for (guint i = 0; i < entries->len; i++) {
        const struct entry *entry = entries->pdata[i];

        if (strstr(entry->value, text))
            api_fail(host, SB_FAIL, "%s: %s", entry->key, error->message);
    }
}

static const sb_field *api_field(const sb_host *host, const char *name)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GError) error = NULL;
    sb_field *field = path_compile(name, (const char *const *)worker->types, &error);

    if (field)
        g_ptr_array_add(worker->fields, field);
    else
        fail_to_compile(host, name, error);
    return field;
}

static int64_t api_field_kind(const sb_host *host, const sb_field *field)
{
    return path_kind(field);
}

static sb_value api_get(const sb_host *host, const sb_field *field, const sb_event *event)
{
    return path_get(field, event, worker_of(host)->scratch);
}

static sb_str api_json(const sb_host *host, const sb_event *event, uint32_t flags)
{
    GString *json = g_string_truncate(worker_of(host)->json, 0);

    event_write(json, event, flags & SB_JSON_REDACT);
    return sb_text_view(json);
}

static const sb_template *api_template_new(const sb_host *host, const char *text)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GError) error = NULL;
    sb_template *tmpl = template_compile(text, (const char *const *)worker->types, &error);

    if (tmpl)
        g_ptr_array_add(worker->templates, tmpl);
    else
        fail_to_compile(host, text, error);
    return tmpl;
}

static sb_str api_render(const sb_host *host, const sb_template *tmpl, const sb_event *event,
                         uint32_t escape)
{
    struct worker *worker = worker_of(host);

    template_render(g_string_truncate(worker->rendered, 0), tmpl, event, escape, worker->scratch);
    return sb_text_view(worker->rendered);
}

static int32_t api_rules_out(const sb_host *host,
                             const char *(*known)(const sb_host *host, const char *field))
{
    return filter_rules_out(worker_of(host)->when, host, known);
}

static void api_save_state(const sb_host *host, const void *data, size_t len)
{
    struct worker *worker = worker_of(host);
    g_autoptr(GBytes) old = worker->state;

    worker->state = g_bytes_new(data, len);
    worker->unsettled |= !old || !g_bytes_equal(old, worker->state);
}

static sb_str api_saved_state(const sb_host *host)
{
    GBytes *state = worker_of(host)->state;
    sb_str saved = {0};

    if (state)
        saved.ptr = g_bytes_get_data(state, &saved.len);
    return saved;
}

void api_init(struct worker *worker)
{
    worker->api = (sb_host){
        .size = sizeof(sb_host),
        .abi_major = SB_ABI_MAJOR,
        .abi_minor = SB_ABI_MINOR,
        .log = api_log,
        .fail = api_fail,
        .retry_after = api_retry_after,
        .option = api_option,
        .option_at = api_option_at,
        .field = api_field,
        .field_kind = api_field_kind,
        .get = api_get,
        .json = api_json,
        .template_new = api_template_new,
        .render = api_render,
        .save_state = api_save_state,
        .saved_state = api_saved_state,
        .rules_out = api_rules_out,
    };
    worker->cause = g_string_new(NULL);
    worker->json = g_string_new(NULL);
    worker->rendered = g_string_new(NULL);
    worker->scratch = scratch_new();
    worker->fields = g_ptr_array_new_with_free_func((GDestroyNotify)path_free);
    worker->templates = g_ptr_array_new_with_free_func((GDestroyNotify)template_free);
}

void api_clear(struct worker *worker)
{
    g_string_free(worker->cause, true);
    g_string_free(worker->json, true);
    g_string_free(worker->rendered, true);
    scratch_free(worker->scratch);
    g_ptr_array_unref(worker->fields);
    g_ptr_array_unref(worker->templates);
    g_clear_pointer(&worker->state, g_bytes_unref);
}
