/* The spans that the backend does not have yet.
 *
 *     HELD <-> PARKED
 *       |        |
 *       +-> READY <-+
 *            |  ^
 *          REFUSED
 *
 * A span is held for a while after each change. It is then parked if a call of its trace still
 * awaits its run, since that run may change the whole trace. Times are the spool's own.
 */
#ifndef OTLP_SPOOL_H
#define OTLP_SPOOL_H

#include <glib.h>
#include <signalbus/host.h>
#include <stdbool.h>

enum stage {
    STAGE_HELD,
    STAGE_PARKED,
    STAGE_READY,
    STAGE_REFUSED,
    STAGES
};

/* It is saved as it is, and the service's name and a span_text follow. */
struct span_head {
    sb_key key;   /* Of its event, */
    uint64_t seq; /* as is this. */
    uint64_t trace;
    int64_t revision;
    uint32_t service_len;
    uint32_t text_len;
    uint32_t span_len;
    uint32_t event_len;
    uint32_t may_change; /* It starts as held, and otherwise as ready. */
    uint32_t awaits_run;
};

struct spooled {
    GList in_stage;
    GList in_trace;   /* While it is parked. */
    GList in_unsaved; /* While it has no `serial`. */
    enum stage stage;
    bool may_be_sent; /* By a worker that ended before it could say so. */
    int64_t due_ms;
    uint64_t serial; /* Its place in the saved state, from 1. */
    struct span_head head;
    char text[];
};

struct spool {
    int64_t hold_ms;
    int64_t run_wait_ms;
    int64_t now_ms;
    GQueue stages[STAGES]; /* Each has the oldest first. */
    size_t bytes[STAGES];
    GHashTable *changeable; /* The held and the parked, by their keys. */
    GHashTable *traces;     /* Those in which a call awaits its run. */
    GQueue unsaved;
    GArray *removed; /* The serials that have gone since the last save. */
    uint64_t last_serial;
    GString *saving; /* Kept, since fresh pages would cost more than filling them. */
};

void spool_init(struct spool *spool, int64_t hold_ms, int64_t run_wait_ms);
void spool_clear(struct spool *spool);

/* Copies its arguments. A span that may change replaces the one of its key. */
struct spooled *spool_add(struct spool *spool, struct span_head head, const char *service,
                          const char *text);
void spool_remove(struct spool *spool, struct spooled *spooled);

/* NULL unless the span of that event can still be changed. */
struct spooled *spool_find(const struct spool *spool, sb_key key);

/* Moves the spool's time on, and with it the spans whose wait is over. */
void spool_pass_time(struct spool *spool, int64_t ms);

/* Makes the oldest ready, until the held and the parked take at most `bytes`. */
void spool_shrink(struct spool *spool, size_t bytes);

void spool_refuse(struct spool *spool, struct spooled *spooled);
void spool_offer_refused(struct spool *spool);

/* False if the state is of a later release. */
bool spool_load(struct spool *spool, sb_str saved);
void spool_save(struct spool *spool, const sb_host *host);

static inline struct spooled *spool_first(const struct spool *spool, enum stage stage)
{
    return spool->stages[stage].head ? spool->stages[stage].head->data : NULL;
}

static inline sb_str spooled_service(const struct spooled *spooled)
{
    return (sb_str){spooled->text, spooled->head.service_len};
}

static inline sb_str spooled_span(const struct spooled *spooled)
{
    return (sb_str){spooled->text + spooled->head.service_len, spooled->head.span_len};
}

static inline sb_str spooled_event(const struct spooled *spooled)
{
    const struct span_head *head = &spooled->head;

    return (sb_str){spooled->text + head->service_len + head->text_len - head->event_len,
                    head->event_len};
}

#endif
