/* Placeholder until the receiver lands: every request is refused. */
#include "otlp/otlp.h"

struct otlp *otlp_new(const struct config *config, GError **error)
{
    return g_malloc(1);
}

void otlp_free(struct otlp *otlp)
{
    g_free(otlp);
}

void otlp_adopt_settings(struct otlp *otlp, struct otlp *fresh)
{
    otlp_free(fresh);
}

const char *otlp_read_protobuf(struct otlp *otlp, enum otlp_signal signal, sb_str body,
                               struct otlp_sink *sink)
{
    return "OTLP is not supported";
}

const char *otlp_read_json(struct otlp *otlp, struct json_parser *parser, const struct json *root,
                           struct otlp_sink *sink)
{
    return "OTLP is not supported";
}

bool otlp_is_request(struct json_parser *parser, const struct json *root)
{
    return false;
}

void otlp_write_response(GString *out, enum otlp_signal signal, enum otlp_encoding encoding,
                         const struct otlp_sink *sink)
{
}

void otlp_write_status(GString *out, enum otlp_encoding encoding, const char *message)
{
}
