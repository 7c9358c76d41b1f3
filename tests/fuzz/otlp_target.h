/* What the two OTLP targets check of any request: every event is fit for the
 * journal, a refused request delivers nothing, and a retry adds no new event. */
#ifndef TESTS_OTLP_TARGET_H
#define TESTS_OTLP_TARGET_H

#include "event/write.h"
#include "fuzz.h"
#include "otlp/otlp.h"
#include "stage/stages.h"

#include <signalbus/text.h>

/* The target's own part. */
static const char *read_request(struct otlp *otlp, sb_str body, struct otlp_sink *sink);

/* These last from one input to the next, as they do in a daemon. */
static struct otlp *receiver;
static struct stages *stages;
static struct stage_tools tools;
static struct json_parser *checker;

static void start_target(void)
{
    struct config *config = config_load(FUZZ_CONFIG, NULL);

    g_assert(config);
    struct section *section = section_new("otlp", "", "fuzz", 1);
    section_add(section, "tool_arguments", "true", 2);
    g_ptr_array_insert(config->sections, 0, section);
    receiver = otlp_new(config, NULL);
    struct prices *prices = prices_load(config, NULL);
    tools.pricer = pricer_new(prices);
    pricer_silence(tools.pricer);
    stages = stages_open(&(struct stage_setup){.prices = prices, .dedup_window = 1000}, NULL);
    prices_unref(prices);
    checker = json_parser_new();
    config_free(config);
}

struct decoded {
    GString *records;
    GString *notes;
};

static void add_event(struct event *event, void *data)
{
    const struct decoded *decoded = data;

    stages_prepare(&tools, event, decoded->records, decoded->notes);
    g_assert(event->base.kind == EVENT_MEMO ||
             (event->traits & EVENT_DEDUPLICATE && event->base.ts_ns >= 0));
}

static void check_records(sb_str records)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(sb_label));
    struct event_forms *forms = event_forms_new();
    struct event event;
    const char *cause;

    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len) {
        if (record->kind == EVENT_MEMO)
            continue;
        g_assert(record_read(record, &event, labels));
        g_assert(record->kind != SB_KIND_AMENDMENT || record_read_forms(&event, forms));
        event_write(g_string_truncate(line, 0), &event.base, 0);
        g_assert(g_utf8_validate_len(line->str, line->len, NULL));
        g_assert(json_parse(checker, sb_text_view(line), &cause));
    }
    event_forms_free(forms);
}

/* Appends the request's records, as they are before the ordered stages. */
static void take_request(sb_str body, GString *records)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GString) reply = g_string_new(NULL);
    struct otlp_sink sink = {add_event, &(struct decoded){records, notes}};

    if (read_request(receiver, body, &sink))
        g_assert(records->len == 0);
    otlp_write_response(reply, OTLP_TRACES, OTLP_PROTOBUF, &sink);
    stages_preview(stages, sb_text_view(records), sb_text_view(notes));
    check_records(stages_catch_up(stages));
    check_records(
        stages_admit(stages, sb_text_view(records), sb_text_view(notes), &(struct admitted){0}));
    check_records(stages_tick(stages, true));
}

static void check_request(sb_str body)
{
    g_autoptr(GString) records = g_string_new(NULL);
    g_autoptr(GString) records_again = g_string_new(NULL);

    if (!receiver)
        start_target();
    take_request(body, records);
    stages_undo(stages);
    take_request(body, records_again);
    stages_keep(stages, 0);
    g_assert(g_string_equal(records, records_again));
}

#endif
