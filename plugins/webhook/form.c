#include "form.h"

#include "common/json_writer.h"
#include "words.h"

#include <signalbus/cut.h>

enum {
    SLACK_CAPACITY = 3900, /* Slack advises under 4,000 characters. */
    JSON_CAPACITY = 1 << 20,
};

static enum format choose_format(const sb_host *host, bool url_is_slack)
{
    sb_value format = host->option(host, "format");

    if (host->option(host, "body").kind)
        return FORMAT_CUSTOM;
    if (format.kind)
        return (enum format)format.integer;
    return url_is_slack || host->option(host, "text").kind ? FORMAT_SLACK : FORMAT_JSON;
}

sb_status form_read(const sb_host *host, struct form *form, bool url_is_slack)
{
    const char *text = host->option(host, "text").text.ptr;
    const char *body = host->option(host, "body").text.ptr;

    *form = (struct form){choose_format(host, url_is_slack),
                          (uint64_t)host->option(host, "batch").integer,
                          .summary_body = host->option(host, "summary_body").text.ptr,
                          .message = host->field(host, "extra.message")};
    if (form->batch < 1)
        return host->fail(host, SB_FAIL, "batch: expected 1 or more");
    if (body && (text || host->option(host, "format").kind))
        return host->fail(host, SB_FAIL,
                          "body: it is the whole request, so remove text and format");
    if (form->summary_body && !body)
        return host->fail(host, SB_FAIL, "summary_body: it is used only with body");
    if ((text || body) && !(form->tmpl = host->template_new(host, text ? text : body)))
        return SB_FAIL;
    return SB_OK;
}

size_t form_capacity(const struct form *form)
{
    return form->format == FORMAT_SLACK ? SLACK_CAPACITY : JSON_CAPACITY;
}

const char *form_separator(const struct form *form)
{
    return form->format == FORMAT_SLACK ? "\n" : ",";
}

/* Shortens escaped text, never inside a character or an entity. */
static void add_markup(GString *out, sb_str markup)
{
    const size_t longest_entity = strlen("&amp;");
    sb_str start = sb_str_cut(markup, SLACK_CAPACITY);

    if (start.len < markup.len) {
        const char *entity = memrchr(start.ptr + start.len - longest_entity, '&', longest_entity);

        start.len = entity ? (size_t)(entity - start.ptr) : start.len;
    }
    sb_text_add(out, start.ptr, start.len);
    sb_text_puts(out, start.len < markup.len ? "…" : "");
}

static void add_plain_as_markup(GString *out, const GString *plain)
{
    g_autoptr(GString) markup = g_string_new(NULL);

    sb_text_escape(markup, sb_text_view(plain), SB_ESCAPE_MARKUP);
    add_markup(out, sb_text_view(markup));
}

static void write_slack_item(GString *out, const struct form *form, const sb_host *host,
                             const sb_event *event)
{
    sb_str own = form->tmpl ? host->render(host, form->tmpl, event, SB_ESCAPE_MARKUP) : (sb_str){0};

    /* Slack refuses an empty text. */
    if (own.len) {
        add_markup(out, own);
        return;
    }
    g_autoptr(GString) plain = g_string_new(NULL);
    words_describe(plain, event,
                   event->kind ? (sb_value){0} : host->get(host, form->message, event),
                   form->batch <= 1);
    add_plain_as_markup(out, plain);
}

/* What a batch holds can differ after a restart, so each of its items has its own key. */
static void end_json_item(struct json_writer *json, const struct form *form, const sb_host *host,
                          sb_key key)
{
    if (form->batch > 1)
        json_put_event_key(json, "idempotency_key", host->instance, key);
    json_end_object(json);
}

static void write_json_item(GString *out, const struct form *form, const sb_host *host,
                            const sb_event *event)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_members(&json, host->json(host, event, SB_JSON_REDACT));
    if (form->tmpl)
        json_put_text(&json, "text", host->render(host, form->tmpl, event, SB_ESCAPE_NONE));
    end_json_item(&json, form, host, event->key);
}

void form_write_item(GString *out, const struct form *form, const sb_host *host,
                     const sb_event *event)
{
    if (form->format == FORMAT_SLACK) {
        write_slack_item(out, form, host, event);
    } else if (form->format == FORMAT_JSON) {
        write_json_item(out, form, host, event);
    } else {
        sb_str body = host->render(host, form->tmpl, event, SB_ESCAPE_JSON);

        sb_text_add(out, body.ptr, body.len);
    }
}

static void write_custom_summary(GString *out, const char *pattern, uint64_t count, sb_str message)
{
    for (const char *at = pattern; *at; at++) {
        if (g_str_has_prefix(at, "{count}")) {
            sb_text_uint(out, count);
            at = strchr(at, '}');
        } else if (g_str_has_prefix(at, "{message}")) {
            sb_text_escape(out, message, SB_ESCAPE_JSON);
            at = strchr(at, '}');
        } else {
            g_string_append_c(out, *at);
        }
    }
}

void form_write_summary_item(GString *out, const struct form *form, const sb_host *host,
                             const struct held_back *held)
{
    g_autoptr(GString) message = g_string_new(NULL);

    held_back_describe(message, held);
    if (form->format == FORMAT_SLACK) {
        add_plain_as_markup(out, message);
    } else if (form->summary_body) {
        write_custom_summary(out, form->summary_body, held->count, sb_text_view(message));
    } else {
        struct json_writer json = {out};

        json_begin_object(&json, NULL);
        json_put_string(&json, "type", "WebhookSummary");
        json_put_string(&json, "plugin", host->instance);
        json_put_uint(&json, "count", held->count);
        json_put_uint(&json, "first_seq", held->first_seq);
        json_put_uint(&json, "last_seq", held->last_seq);
        json_put_text(&json, "message", sb_text_view(message));
        end_json_item(&json, form, host, held->key);
    }
}

void form_wrap(GString *out, const struct form *form, sb_str items)
{
    struct json_writer json = {out};

    if (form->format == FORMAT_SLACK) {
        json_begin_object(&json, NULL);
        json_put_text(&json, "text", items);
        /* Or Slack would fetch any address that event text holds. */
        json_put_bool(&json, "unfurl_links", false);
        json_put_bool(&json, "unfurl_media", false);
        json_end_object(&json);
    } else if (form->batch > 1) {
        json_begin_array(&json, NULL);
        json_put_raw(&json, NULL, items);
        json_end_array(&json);
    } else {
        sb_text_add(out, items.ptr, items.len);
    }
}
