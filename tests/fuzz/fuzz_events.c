/* The stream of events: it gives the same wherever it is cut, and what we write
 * of it reads back the same. */
#include "event/record.h"
#include "event/write.h"
#include "fuzz.h"
#include "input/intake.h"

#include <signalbus/text.h>

static void ignore(struct source *source, uint64_t line, struct refusal refusal)
{
}

static struct decoder *shared_decoder(void)
{
    static struct decoder *decoder;
    static struct intake_rules rules;

    if (!decoder) {
        struct config *config = config_load(FUZZ_CONFIG, NULL);

        if (!config || !intake_rules_load(&rules, config, NULL))
            abort();
        decoder = decoder_new(rules.prices, rules.zone, rules.otlp, rules.transforms);
        config_free(config);
    }
    return decoder;
}

static void write_events(GString *out, sb_str records)
{
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(sb_label));
    struct event event;

    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len) {
        if (!record_read(record, &event, labels))
            abort();
        event_write(out, &event.base, EVENT_WRITE_GIVEN_TS_ONLY);
        sb_text_puts(out, "\n");
    }
}

static void check_saved_state(const struct session *session)
{
    g_autoptr(GBytes) saved = session_save(session);
    struct session restored;
    sb_str bytes;

    bytes.ptr = g_bytes_get_data(saved, &bytes.len);
    session_restore(&restored, bytes);
    g_autoptr(GBytes) again = session_save(&restored);
    g_assert_true(g_bytes_equal(saved, again));
}

/* Feeds the text `step` bytes at a time, and returns its events in the wire form. */
static GString *rewrite(sb_str text, size_t step, bool *has_session)
{
    struct decoder *decoder = shared_decoder();
    g_autoptr(GString) unread = g_string_new(NULL);
    struct source source = {ignore};
    GString *out = g_string_new(NULL);

    for (size_t at = 0; at < text.len; at += step) {
        sb_text_add(unread, text.ptr + at, MIN(step, text.len - at));
        size_t used = decoder_feed(decoder, &source, sb_text_view(unread), at + step >= text.len);
        g_string_erase(unread, 0, (gssize)used);
        *has_session |= source.session.format != SESSION_NONE;
    }
    if (source.session.format)
        check_saved_state(&source.session);
    struct parcel parcel = decoder_take(decoder);
    for (const struct chunk *chunk = parcel.first; chunk; chunk = chunk->next)
        write_events(out, chunk->records);
    parcel_clear(&parcel);
    return out;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    sb_str text = {(const char *)data, size};
    bool has_session = false;

    /* OTLP has a memory of its own, and targets of its own. */
    if (memmem(data, size, "resource", strlen("resource")))
        return 0;
    g_autoptr(GString) whole = rewrite(text, size, &has_session);
    g_autoptr(GString) pieces = rewrite(text, 2 + size % 7, &has_session);
    g_autoptr(GString) again = rewrite(sb_text_view(whole), whole->len, &has_session);

    /* The lines that are at hand may show that the first ones belong to a session. */
    if (has_session)
        return 0;
    g_assert_cmpstr(whole->str, ==, pieces->str);
    g_assert_cmpstr(whole->str, ==, again->str);
    return 0;
}
