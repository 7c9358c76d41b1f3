#include "server/receipt.h"

enum {
    MOST_LISTED = 100
};

static void list_refusal(struct source *source, uint64_t line, struct refusal refusal)
{
    struct receipt *receipt = (struct receipt *)source;
    struct json_writer *json = &receipt->errors;

    if (source->refusals > MOST_LISTED)
        return;
    source_log_refusal(receipt->origin, line, refusal);
    if (!json->out) {
        json->out = g_string_new(NULL);
        json_begin_array(json, NULL);
    }
    json_begin_object(json, NULL);
    json_put_uint(json, "line", line);
    json_put_string(json, "field", refusal.field);
    json_put_string(json, "cause", refusal.cause);
    json_end_object(json);
}

void receipt_init(struct receipt *receipt, const char *origin)
{
    *receipt = (struct receipt){.stream.source.refused = list_refusal, .origin = origin};
}

void receipt_clear(struct receipt *receipt)
{
    stream_clear(&receipt->stream);
    if (receipt->errors.out)
        g_string_free(receipt->errors.out, true);
}

void receipt_write(struct receipt *receipt, struct admitted counts, GString *out)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_uint(&json, "accepted", counts.accepted);
    json_put_uint(&json, "duplicates", counts.duplicates);
    json_put_uint(&json, "refused", receipt->stream.source.refusals);
    if (receipt->errors.out) {
        json_end_array(&receipt->errors);
        json_put_raw(&json, "errors", sb_text_view(receipt->errors.out));
    } else {
        json_begin_array(&json, "errors");
        json_end_array(&json);
    }
    json_end_object(&json);
    json_end_line(&json);
}

void receipt_write_error(const char *message, GString *out)
{
    struct json_writer json = {out};

    json_begin_object(&json, NULL);
    json_put_string(&json, "error", message);
    json_end_object(&json);
    json_end_line(&json);
}
