/* The messages of OTLP's trace service, in protobuf. */
#ifndef OTLP_REQUEST_H
#define OTLP_REQUEST_H

#include "spool.h"

/* Appends an ExportTraceServiceRequest with a resource for each service. It sorts `spans`. */
void request_write(GString *out, GPtrArray *spans);

/* How many spans the body of a 200 says were rejected. */
uint64_t request_count_rejected(sb_str response);

#endif
