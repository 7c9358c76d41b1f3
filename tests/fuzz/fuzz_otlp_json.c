/* OTLP's JSON encoding. */
#include "otlp_target.h"

static const char *read_request(struct otlp *otlp, sb_str body, struct otlp_sink *sink)
{
    struct json_parser *parser = json_parser_new();
    const char *cause = NULL;
    const struct json *root = json_parse(parser, body, &cause);

    if (root)
        cause = otlp_read_json(otlp, parser, root, sink);
    json_parser_free(parser);
    return cause;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) body = g_string_new_len((const char *)data, (gssize)size);

    check_request(sb_text_view(body));
    return 0;
}
