#include "daemon/receipt.h"

#include "base/lock.h"
#include "base/log.h"

#include <inttypes.h>
#include <signalbus/text.h>

enum {
    MOST_LISTED = 100
};

void receipt_log_refusal(const char *origin, uint64_t line, struct refusal refusal)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct complaint complaint;
    g_autofree char *reason = refusal_text(refusal);

    LOCKED(&lock);
    log_complain(&complaint, "%s:%" PRIu64 ": event refused: %s", origin, line, reason);
}

static void list_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    struct receipt *receipt = (struct receipt *)source;

    /* Text is decoded again after a failed submit. */
    if (source->refusals <= receipt->listed || source->refusals > MOST_LISTED)
        return;
    receipt_log_refusal(receipt->origin, line, refusal);
    if (!receipt->errors)
        receipt->errors = g_string_new(NULL);
    g_string_append_printf(
        receipt->errors, "%s{\"line\":%" PRIu64 ",\"field\":", receipt->listed++ ? "," : "", line);
    sb_text_quote(receipt->errors, sb_str_of(refusal.field));
    sb_text_puts(receipt->errors, ",\"cause\":");
    sb_text_quote(receipt->errors, sb_str_of(refusal.cause));
    sb_text_puts(receipt->errors, "}");
}

void receipt_init(struct receipt *receipt, const char *origin)
{
    *receipt = (struct receipt){.stream.source.refused = list_refusal, .origin = origin};
}

void receipt_clear(struct receipt *receipt)
{
    stream_clear(&receipt->stream);
    if (receipt->errors)
        g_string_free(receipt->errors, true);
}

void receipt_write(const struct receipt *receipt, GString *out)
{
    sb_text_puts(out, "{\"accepted\":");
    sb_text_uint(out, receipt->stream.counts.accepted);
    sb_text_puts(out, ",\"duplicates\":");
    sb_text_uint(out, receipt->stream.counts.duplicates);
    sb_text_puts(out, ",\"refused\":");
    sb_text_uint(out, receipt->stream.source.refusals);
    sb_text_puts(out, ",\"errors\":[");
    sb_text_puts(out, receipt->errors ? receipt->errors->str : "");
    sb_text_puts(out, "]}\n");
}
