/* What the two OTLP targets check of any request: every event is fit for the
 * journal, a refused request delivers nothing, and a retry adds no new event. */
#ifndef TESTS_OTLP_TARGET_H
#define TESTS_OTLP_TARGET_H

#include "../unit/run_totals.h"
#include "event/record.h"
#include "event/write.h"
#include "fuzz.h"
#include "otlp/otlp.h"

#include <signalbus/text.h>

/* The target's own part. */
static const char *read_request(struct otlp *otlp, sb_str body, struct otlp_sink *sink);

/* These last from one input to the next, as they do in a daemon. */
static struct otlp *receiver;
static void *open_runs;
static struct json_parser *checker;

static void start_target(void)
{
    struct config *config = config_load(FUZZ_CONFIG, NULL);

    g_assert(config);
    struct section *section = section_new("otlp", "", "fuzz", 1);
    section_add(section, "tool_arguments", "true", 2);
    g_ptr_array_insert(config->sections, 0, section);
    receiver = otlp_new(config, NULL);
    open_runs = run_totals_open();
    checker = json_parser_new();
    config_free(config);
}

static void check_event(struct event *event, void *keys)
{
    g_autoptr(GString) record = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(sb_label));
    struct event stored;
    const char *cause;

    event_key_from_id(event);
    g_assert(event->traits & EVENT_DEDUPLICATE && event->base.ts_ns >= 0);
    sb_text_add(keys, &event->base.key, sizeof event->base.key);
    record_append(record, event);
    g_assert(record_read((const struct record *)record->str, &stored, labels));
    event_write(line, &run_totals_observe(open_runs, &stored)->base, 0);
    g_assert(g_utf8_validate_len(line->str, line->len, NULL));
    g_assert(json_parse(checker, sb_text_view(line), &cause));
}

static void check_request(sb_str body)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    g_autoptr(GString) keys_again = g_string_new(NULL);
    g_autoptr(GString) reply = g_string_new(NULL);
    struct otlp_sink sink = {check_event, keys};

    if (!receiver)
        start_target();
    if (read_request(receiver, body, &sink))
        g_assert(keys->len == 0);
    otlp_write_response(reply, OTLP_TRACES, OTLP_PROTOBUF, &sink);
    stage_run_totals.undo(open_runs);

    read_request(receiver, body, &(struct otlp_sink){check_event, keys_again});
    stage_run_totals.keep(open_runs, 0);
    g_assert(g_string_equal(keys, keys_again));
}

#endif
