/* Writes events in the wire form, so that `signalbus run` can read them again. */
#include "common/amendment.h"

#include <signalbus/plugin.h>

static const sb_option options[] = {
    {.name = "file",
     .type = SB_OPT_PATH,
     .fallback = "-",
     .help = "Where events are appended; - is stdout."},
    {.name = "on", .type = SB_OPT_TYPES, .help = "The types to write; by default, all."},
    {0},
};

static sb_status write_event(const sb_host *host, const sb_event *event, void *file)
{
    sb_str json = host->json(host, event, 0);

    host->write(host, file, json.ptr, json.len);
    host->write(host, file, "\n", 1);
    return SB_OK;
}

static sb_file *open_output(const sb_host *host)
{
    return host->open_file(host, host->option(host, "file").text.ptr);
}

static sb_status check(const sb_host *host)
{
    return open_output(host) ? SB_OK : SB_FAIL;
}

static sb_status init(const sb_host *host, void **user)
{
    sb_file *file = open_output(host);

    return file ? on_listed_and_amendments(host, write_event, file) : SB_FAIL;
}

SB_PLUGIN(.name = "jsonl", .help = "Writes every event as a line of JSON.", .options = options,
          .check = check, .init = init);
