#include "exporter.h"

#include "common/clock.h"
#include "http/http.h"
#include "request.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <signalbus/text.h>

enum {
    USUAL_REQUEST = 1 << 20, /* Well under the 4 MiB that gRPC takes further on. */
    FASTEST_LEVEL = 1,
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 30000,
    OFFER_REFUSED_AFTER_MS = 5 * 60000,
};

struct exporter {
    const sb_host *host;
    struct spool *spool;
    struct http *http;
    struct libdeflate_compressor *compressor; /* NULL for none. */
    guint batch;
    guint limit;      /* Under `batch` while a span that the server refuses is being looked for. */
    GPtrArray *spans; /* Of the last request. */
    GString *body;
    GString *compressed;

    int64_t pause_ms;
    int64_t not_before_ms;
    int64_t offer_refused_ms;
    char cause[160]; /* Of the last request that failed. */

    /* Since the last report. */
    uint64_t rejected;
    uint64_t set_aside; /* Of those. */
    bool has_refused;
    char refusal[160];
};

struct exporter *exporter_new(const sb_host *host, struct spool *spool)
{
    int64_t batch = host->option(host, "batch").integer;

    if (batch < 1 || batch > 100000) {
        host->fail(host, SB_FAIL, "batch: expected 1 to 100000");
        return NULL;
    }
    struct http *http = http_new(host, "/v1/traces");
    if (!http)
        return NULL;
    struct exporter *exporter = g_new(struct exporter, 1);
    *exporter = (struct exporter){host,
                                  spool,
                                  http,
                                  .batch = (guint)batch,
                                  .limit = (guint)batch,
                                  .spans = g_ptr_array_new(),
                                  .body = g_string_new(NULL),
                                  .compressed = g_string_new(NULL)};
    http_add_header(http, "Content-Type", "application/x-protobuf");
    if (g_ascii_strcasecmp(host->option(host, "compression").text.ptr, "gzip") == 0) {
        exporter->compressor = libdeflate_alloc_compressor(FASTEST_LEVEL);
        http_add_header(http, "Content-Encoding", "gzip");
    }
    return exporter;
}

void exporter_free(struct exporter *exporter)
{
    http_free(exporter->http);
    libdeflate_free_compressor(exporter->compressor);
    g_ptr_array_unref(exporter->spans);
    g_string_free(exporter->body, true);
    g_string_free(exporter->compressed, true);
    g_free(exporter);
}

bool exporter_has_batch(const struct exporter *exporter)
{
    const struct spool *spool = exporter->spool;

    return spool->stages[STAGE_READY].length >= exporter->batch ||
           spool->bytes[STAGE_READY] >= USUAL_REQUEST;
}

static void choose_spans(struct exporter *exporter)
{
    const GList *link = exporter->spool->stages[STAGE_READY].head;
    size_t len = 0;

    g_ptr_array_set_size(exporter->spans, 0);
    for (; link && exporter->spans->len < exporter->limit && len < USUAL_REQUEST;
         link = link->next) {
        g_ptr_array_add(exporter->spans, link->data);
        len += spooled_span(link->data).len + spooled_service(link->data).len;
    }
}

static sb_str make_body(struct exporter *exporter)
{
    GString *body = g_string_truncate(exporter->body, 0);

    request_write(body, exporter->spans);
    if (!exporter->compressor)
        return sb_text_view(body);
    size_t room = libdeflate_gzip_compress_bound(exporter->compressor, body->len);
    char *out = sb_text_reserve(exporter->compressed, room);
    return (sb_str){
        out, libdeflate_gzip_compress(exporter->compressor, body->str, body->len, out, room)};
}

static void remove_spans(struct exporter *exporter)
{
    for (guint i = 0; i < exporter->spans->len; i++)
        spool_remove(exporter->spool, exporter->spans->pdata[i]);
}

static void count_rejected(struct exporter *exporter, uint64_t count, const char *cause)
{
    exporter->rejected += count;
    g_strlcpy(exporter->refusal, cause, sizeof exporter->refusal);
}

static void set_spans_aside(struct exporter *exporter, const char *cause)
{
    const sb_host *host = exporter->host;

    for (guint i = 0; i < exporter->spans->len; i++) {
        const struct spooled *spooled = exporter->spans->pdata[i];

        if (host->set_aside(host, spooled->head.key, spooled->head.seq, spooled_event(spooled)) ==
            SB_OK)
            exporter->set_aside++;
    }
    count_rejected(exporter, exporter->spans->len, cause);
}

/* A partial success does not say which spans it rejects, and must not be sent again. */
static void take_success(struct exporter *exporter, sb_str response)
{
    static const char cause[] = "the server answered with a partial success; see its log";
    uint64_t rejected = request_count_rejected(response);

    if (rejected >= exporter->spans->len)
        set_spans_aside(exporter, cause);
    else if (rejected > 0)
        count_rejected(exporter, rejected, cause);
    remove_spans(exporter);
    exporter->limit = MIN(exporter->limit * 2, exporter->batch);
}

static void halve_requests(struct exporter *exporter)
{
    exporter->limit = MAX(exporter->spans->len / 2, 1);
}

/* The same request never goes again. Smaller ones find the span at fault. */
static void take_bad_request(struct exporter *exporter)
{
    halve_requests(exporter);
    if (exporter->spans->len > 1)
        return;
    set_spans_aside(exporter, exporter->cause);
    remove_spans(exporter);
}

/* Retrying will not help, but the spans are good, so they are kept until the fault may have been
 * mended. A 500 may be one span's doing, and in smaller requests it holds back fewer others. */
static void take_refusal(struct exporter *exporter, long status)
{
    if (!spool_first(exporter->spool, STAGE_REFUSED))
        exporter->offer_refused_ms = clock_ms() + OFFER_REFUSED_AFTER_MS;
    for (guint i = 0; i < exporter->spans->len; i++)
        spool_refuse(exporter->spool, exporter->spans->pdata[i]);
    if (status == 500)
        halve_requests(exporter);
    exporter->has_refused = true;
    g_strlcpy(exporter->refusal, exporter->cause, sizeof exporter->refusal);
}

/* The pause doubles, with jitter, so that hosts do not all come back at once. */
static void back_off(struct exporter *exporter, int64_t retry_after_ms)
{
    exporter->pause_ms = CLAMP(exporter->pause_ms * 2, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
    int64_t pause_ms = (int64_t)((double)exporter->pause_ms * g_random_double_range(0.5, 1));
    exporter->not_before_ms = clock_ms() + MAX(pause_ms, retry_after_ms);
}

static bool is_retryable(long status)
{
    return status == 0 || status == 429 || status == 502 || status == 503 || status == 504;
}

static void note_cause(struct exporter *exporter, const struct http_reply *reply)
{
    if (reply->status == 0)
        g_snprintf(exporter->cause, sizeof exporter->cause, "no answer: %s", reply->error);
    else
        g_snprintf(exporter->cause, sizeof exporter->cause, "the server answered %ld%s",
                   reply->status, http_advice(reply->status));
}

static void send_request(struct exporter *exporter, int64_t timeout_ms)
{
    choose_spans(exporter);
    struct http_reply reply = http_post(exporter->http, make_body(exporter), NULL, timeout_ms);

    /* Each request has the instance's timeout to itself. */
    exporter->host->settle(exporter->host, (sb_key){0}, SB_RETRY);
    note_cause(exporter, &reply);
    if (is_retryable(reply.status)) {
        back_off(exporter, reply.retry_after_ms);
        return;
    }
    exporter->pause_ms = 0;
    if (reply.status < 300)
        take_success(exporter, reply.body);
    else if (reply.status == 400 || reply.status == 413 || reply.status == 422)
        take_bad_request(exporter);
    else
        take_refusal(exporter, reply.status);
}

sb_status exporter_send(struct exporter *exporter, bool only_full)
{
    const sb_host *host = exporter->host;

    if (clock_ms() >= exporter->offer_refused_ms)
        spool_offer_refused(exporter->spool);
    while (only_full ? exporter_has_batch(exporter)
                     : spool_first(exporter->spool, STAGE_READY) != NULL) {
        int64_t wait_ms = exporter->not_before_ms - clock_ms();

        if (wait_ms > 0) {
            host->retry_after(host, wait_ms);
            return host->fail(host, SB_RETRY, "%s", exporter->cause);
        }
        send_request(exporter, http_timeout_ms(exporter->http));
    }
    return SB_OK;
}

static const char *note_of_keeping(const sb_host *host)
{
    return host->durable ? ", and are kept for a later try" : "";
}

sb_status exporter_send_last(struct exporter *exporter, int64_t patience_ms)
{
    const GQueue *ready = &exporter->spool->stages[STAGE_READY];
    int64_t deadline_ms = clock_ms() + patience_ms;

    while (ready->length > 0) {
        if (MAX(exporter->not_before_ms, clock_ms()) >= deadline_ms)
            return exporter->host->fail(exporter->host, SB_FAIL, "%u spans were not sent%s: %s",
                                        ready->length, note_of_keeping(exporter->host),
                                        exporter->cause);
        g_usleep((gulong)clock_until(exporter->not_before_ms) * 1000);
        int64_t left_ms = MAX(deadline_ms - clock_ms(), 1);
        send_request(exporter, MIN(left_ms, http_timeout_ms(exporter->http)));
    }
    return SB_OK;
}

sb_status exporter_report(struct exporter *exporter)
{
    const sb_host *host = exporter->host;
    uint64_t rejected = exporter->rejected;
    uint64_t set_aside = host->durable ? exporter->set_aside : 0;

    exporter->rejected = 0;
    exporter->set_aside = 0;
    if (set_aside > 0)
        return host->fail(host, SB_FAIL,
                          "%" PRIu64 " spans were rejected, and %" PRIu64
                          " set aside for `signalbus replay %s`: %s",
                          rejected, set_aside, host->instance, exporter->refusal);
    if (rejected > 0)
        return host->fail(host, SB_FAIL, "%" PRIu64 " spans were rejected: %s", rejected,
                          exporter->refusal);
    if (!exporter->has_refused)
        return SB_OK;
    exporter->has_refused = false;
    return host->fail(host, SB_FAIL, "%u spans were refused%s: %s",
                      exporter->spool->stages[STAGE_REFUSED].length, note_of_keeping(host),
                      exporter->refusal);
}
