/* What the fuzz targets share. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "event/read.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Shows `use` a few events that have every kind of field between them. */
static inline void fuzz_each_event(void (*use)(const sb_event *, const void *), const void *data)
{
    static const char *const samples[] = {
        ("{\"type\":\"ModelCallComplete\",\"model\":\"m\\u0000\",\"cost_usd\":9223372,"
         "\"duration_ms\":-1e308,\"usage\":{\"input_tokens\":1},\"labels\":{\"team\":\"a\"}}"),
        "{\"type\":\"ToolCallStarted\",\"input\":{\"a\":[1,{\"b\":\"\\n\"}],\"n\":1e999}}",
        "{\"type\":\"Mine\",\"model\":5,\"x\":{\"y\":null}}",
    };
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    struct event_reader reader;
    struct refusal refusal;
    struct event event;

    event_reader_init(&reader, utc);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        const struct json *root = json_parse(reader.json, sb_str_of(samples[i]), &refusal.cause);

        if (!root || !event_read(&reader, root, &event, &refusal))
            abort();
        use(&event.base, data);
    }
    event_reader_clear(&reader);
}

#endif
