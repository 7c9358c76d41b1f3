/* Writes a line for each completed model call, and exact totals at the end. */
#include "common/amendment.h"
#include "line.h"
#include "totals.h"

#include <signalbus/plugin.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON
};

static const sb_option options[] = {
    {.name = "file",
     .type = SB_OPT_PATH,
     .fallback = "-",
     .help = "Where cost lines are appended; - is stdout."},
    {.name = "format",
     .type = SB_OPT_CHOICE,
     .fallback = "text",
     .choices = "text|json",
     .help = "With json, each call is in the wire form, and the totals go to stderr."},
    {0},
};

struct logger {
    enum format format;
    sb_file *calls;
    sb_file *summary;
    struct totals *totals;
    GString *text;
};

static void write_line(const sb_host *host, const struct logger *logger, const sb_event *event)
{
    GString *line = g_string_truncate(logger->text, 0);

    if (logger->format == FORMAT_JSON) {
        sb_str json = host->json(host, event, SB_JSON_REDACT);

        sb_text_add(line, json.ptr, json.len);
        sb_text_puts(line, "\n");
    } else if (event->kind == SB_KIND_AMENDMENT) {
        line_amendment(line, (const void *)event);
    } else {
        line_text(line, (const void *)event);
    }
    host->write(host, logger->calls, line->str, line->len);
}

static sb_status log_call(const sb_host *host, const sb_event *event, void *user)
{
    struct logger *logger = user;

    write_line(host, logger, event);
    totals_add(logger->totals, (const void *)event, 1);
    return SB_OK;
}

static sb_status log_amendment(const sb_host *host, const sb_event *event, void *user)
{
    const sb_amendment *amendment = (const void *)event;
    struct logger *logger = user;

    if (amended_event(amendment)->kind != SB_KIND_MODEL_CALL_COMPLETE)
        return SB_OK;
    write_line(host, logger, event);
    if (amendment->was)
        totals_add(logger->totals, (const void *)amendment->was, -1);
    if (amendment->now)
        totals_add(logger->totals, (const void *)amendment->now, 1);
    return SB_OK;
}

static sb_status flush(const sb_host *host, void *user)
{
    const struct logger *logger = user;

    totals_save(logger->totals, host);
    return SB_OK;
}

static sb_status fini(const sb_host *host, void *user, int32_t finished)
{
    struct logger *logger = user;

    if (finished) {
        totals_print(logger->totals, g_string_truncate(logger->text, 0));
        host->write(host, logger->summary, logger->text->str, logger->text->len);
    }
    totals_free(logger->totals);
    g_string_free(logger->text, true);
    g_free(logger);
    return SB_OK;
}

static sb_status check(const sb_host *host)
{
    return host->open_file(host, host->option(host, "file").text.ptr) ? SB_OK : SB_FAIL;
}

static sb_status start(const sb_host *host, struct logger *logger)
{
    if (!totals_load(logger->totals, host->saved_state(host)))
        return host->fail(host, SB_FAIL, "its saved totals are from a later release");
    if (!(logger->calls = host->open_file(host, host->option(host, "file").text.ptr)))
        return SB_FAIL;
    logger->summary =
        logger->format == FORMAT_JSON ? host->open_file(host, "/dev/stderr") : logger->calls;
    if (!logger->summary || host->on(host, SB_AMENDMENT, log_amendment, logger) != SB_OK)
        return SB_FAIL;
    return host->on(host, SB_MODEL_CALL_COMPLETE, log_call, logger);
}

static sb_status init(const sb_host *host, void **user)
{
    struct logger *logger = *user = g_new(struct logger, 1);

    *logger = (struct logger){(enum format)host->option(host, "format").integer,
                              .totals = totals_new(), .text = g_string_new(NULL)};
    sb_status status = start(host, logger);
    if (status != SB_OK)
        fini(host, logger, false);
    return status;
}

SB_PLUGIN(.name = "cost-logger", .help = "Logs each model call's cost, and exact totals.",
          .options = options, .check = check, .init = init, .flush = flush, .fini = fini);
