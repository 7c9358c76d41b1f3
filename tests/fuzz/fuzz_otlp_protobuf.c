/* OTLP's protobuf encoding. The input's first byte chooses the signal. */
#include "otlp_target.h"

static const char *read_request(struct otlp *otlp, sb_str body, struct otlp_sink *sink)
{
    enum otlp_signal signal = (uint8_t)body.ptr[0] % (OTLP_METRICS + 1);

    return otlp_read_protobuf(otlp, signal, (sb_str){body.ptr + 1, body.len - 1}, sink);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0)
        check_request((sb_str){(const char *)data, size});
    return 0;
}
