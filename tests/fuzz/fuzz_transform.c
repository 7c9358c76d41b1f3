/* Sections of transforms, then a form feed, then lines of events. What comes out must be JSON. */
#include "config/ini.h"
#include "event/write.h"
#include "fuzz.h"
#include "transform/transformer.h"

#include <signalbus/text.h>

#define HOST "[host]\nhash_secret = 0123456789abcdef\n"

static struct transforms *compile(const char *sections)
{
    g_autofree char *text = g_strconcat(HOST, sections, NULL);
    g_autoptr(GError) error = NULL;
    FILE *stream = fmemopen(text, strlen(text), "r");
    struct config config = {g_ptr_array_new_with_free_func((GDestroyNotify)section_free)};
    struct transforms *transforms = NULL;

    if (ini_read(stream, FUZZ_SEEDS "/csv/fuzz.ini", config.sections, &error) &&
        (config.host = settings_read(config.sections->pdata[0], host_options, &error)))
        transforms = transforms_load(&config, &error);
    g_assert(!transforms != !error);
    fclose(stream);
    settings_free(config.host);
    g_ptr_array_unref(config.sections);
    return transforms;
}

static bool read_event(struct event_reader *reader, sb_str text, struct event *event)
{
    struct refusal refusal;
    const struct json *root = json_parse(reader->json, text, &refusal.cause);

    return root && event_read(reader, root, event, &refusal);
}

static void try_lines(struct transformer *transformer, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GString) out = g_string_new(NULL);
    struct event_reader reader;
    struct event event;
    const char *cause;

    event_reader_init(&reader, utc);
    for (char **line = lines; *line; line++) {
        if (!read_event(&reader, sb_str_of(*line), &event) ||
            !transformer_apply(transformer, &event))
            continue;
        event_write(g_string_truncate(out, 0), &event.base, 0);
        g_assert(json_parse(reader.json, sb_text_view(out), &cause));
    }
    event_reader_clear(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(GStrv) parts = g_strsplit(text, "\f", 2);
    struct transforms *transforms = parts[0] ? compile(parts[0]) : NULL;
    struct transformer *transformer = transforms ? transformer_new(transforms) : NULL;

    if (transformer && parts[1])
        try_lines(transformer, parts[1]);
    transformer_free(transformer);
    g_clear_pointer(&transforms, transforms_unref);
    return 0;
}
