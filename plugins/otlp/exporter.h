/* Sends the spool's ready spans, and acts on each answer as OTLP/HTTP prescribes. */
#ifndef OTLP_EXPORTER_H
#define OTLP_EXPORTER_H

#include "spool.h"

struct exporter;

/* Reads the options, and connects to nothing. NULL after host->fail(). */
struct exporter *exporter_new(const sb_host *host, struct spool *spool);
void exporter_free(struct exporter *exporter);

/* Whether enough spans are ready to fill a request. */
bool exporter_has_batch(const struct exporter *exporter);

/* Sends every ready span, or those that fill a request. SB_OK, or SB_RETRY with its cause. */
sb_status exporter_send(struct exporter *exporter, bool only_full);

/* For `fini`: sends every ready span, and does its own waiting, for up to `patience_ms`. */
sb_status exporter_send_last(struct exporter *exporter, int64_t patience_ms);

/* Fails with what the server has refused since the last call, if anything. */
sb_status exporter_report(struct exporter *exporter);

#endif
