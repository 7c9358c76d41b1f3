#include "spool.h"

struct trace {
    uint64_t key;
    size_t awaiting;
    GQueue parked;
};

static guint hash_key(const void *key)
{
    return (guint)(((const sb_key *)key)->high ^ ((const sb_key *)key)->low);
}

static gboolean is_same_key(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(sb_key)) == 0;
}

void spool_init(struct spool *spool, int64_t hold_ms, int64_t run_wait_ms)
{
    *spool = (struct spool){
        .hold_ms = hold_ms,
        .run_wait_ms = run_wait_ms,
        .changeable = g_hash_table_new(hash_key, is_same_key),
        .traces = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .removed = g_array_new(false, false, sizeof(uint64_t)),
        .saving = g_string_new(NULL),
    };
}

void spool_clear(struct spool *spool)
{
    for (enum stage stage = 0; stage < STAGES; stage++) {
        for (GList *link; (link = g_queue_pop_head_link(&spool->stages[stage]));)
            g_free(link->data);
    }
    g_hash_table_unref(spool->changeable);
    g_hash_table_unref(spool->traces);
    g_array_unref(spool->removed);
    g_string_free(spool->saving, true);
}

static size_t size_of(const struct span_head *head)
{
    return sizeof(struct spooled) + head->service_len + head->text_len;
}

static struct trace *trace_of(const struct spool *spool, const struct spooled *spooled)
{
    return g_hash_table_lookup(spool->traces, &spooled->head.trace);
}

static void enter(struct spool *spool, struct spooled *spooled, enum stage stage)
{
    spooled->stage = stage;
    spooled->due_ms = spool->now_ms + (stage == STAGE_HELD ? spool->hold_ms : spool->run_wait_ms);
    spool->bytes[stage] += size_of(&spooled->head);
    g_queue_push_tail_link(&spool->stages[stage], &spooled->in_stage);
    if (stage == STAGE_PARKED)
        g_queue_push_tail_link(&trace_of(spool, spooled)->parked, &spooled->in_trace);
}

static void leave(struct spool *spool, struct spooled *spooled)
{
    spool->bytes[spooled->stage] -= size_of(&spooled->head);
    g_queue_unlink(&spool->stages[spooled->stage], &spooled->in_stage);
    if (spooled->stage == STAGE_PARKED)
        g_queue_unlink(&trace_of(spool, spooled)->parked, &spooled->in_trace);
}

static void move(struct spool *spool, struct spooled *spooled, enum stage stage)
{
    leave(spool, spooled);
    enter(spool, spooled, stage);
}

static void start_awaiting(struct spool *spool, const struct spooled *spooled)
{
    struct trace *trace = trace_of(spool, spooled);

    if (!trace) {
        trace = g_new(struct trace, 1);
        *trace = (struct trace){spooled->head.trace};
        g_hash_table_add(spool->traces, trace);
    }
    trace->awaiting++;
}

/* The parked are held once more, since their amendments come in the same burst. */
static void stop_awaiting(struct spool *spool, const struct spooled *spooled)
{
    struct trace *trace = trace_of(spool, spooled);

    if (--trace->awaiting > 0)
        return;
    while (trace->parked.head)
        move(spool, trace->parked.head->data, STAGE_HELD);
    g_hash_table_remove(spool->traces, trace);
}

static void make_ready(struct spool *spool, struct spooled *spooled)
{
    move(spool, spooled, STAGE_READY);
    if (!spooled->head.may_change)
        return;
    spooled->head.may_change = false;
    g_hash_table_remove(spool->changeable, &spooled->head.key);
    if (spooled->head.awaits_run)
        stop_awaiting(spool, spooled);
}

struct spooled *spool_find(const struct spool *spool, sb_key key)
{
    return g_hash_table_lookup(spool->changeable, &key);
}

static void make_changeable(struct spool *spool, struct spooled *spooled)
{
    struct spooled *old = spool_find(spool, spooled->head.key);

    if (spooled->head.awaits_run)
        start_awaiting(spool, spooled);
    if (old) {
        spooled->may_be_sent = old->may_be_sent;
        spool_remove(spool, old);
    }
    g_hash_table_insert(spool->changeable, &spooled->head.key, spooled);
}

struct spooled *spool_add(struct spool *spool, struct span_head head, const char *service,
                          const char *text)
{
    struct spooled *spooled = g_malloc(size_of(&head));

    *spooled = (struct spooled){{spooled}, {spooled}, {spooled}, .head = head};
    if (head.service_len > 0)
        memcpy(spooled->text, service, head.service_len);
    memcpy(spooled->text + head.service_len, text, head.text_len);
    if (head.may_change)
        make_changeable(spool, spooled);
    enter(spool, spooled, head.may_change ? STAGE_HELD : STAGE_READY);
    g_queue_push_tail_link(&spool->unsaved, &spooled->in_unsaved);
    return spooled;
}

static void unsave(struct spool *spool, struct spooled *spooled)
{
    if (spooled->serial)
        g_array_append_val(spool->removed, spooled->serial);
    else
        g_queue_unlink(&spool->unsaved, &spooled->in_unsaved);
    spooled->serial = 0;
}

void spool_remove(struct spool *spool, struct spooled *spooled)
{
    if (spooled->head.may_change)
        make_ready(spool, spooled);
    leave(spool, spooled);
    unsave(spool, spooled);
    g_free(spooled);
}

void spool_pass_time(struct spool *spool, int64_t ms)
{
    struct spooled *first;

    spool->now_ms += ms;
    while ((first = spool_first(spool, STAGE_HELD)) && first->due_ms <= spool->now_ms) {
        if (trace_of(spool, first))
            move(spool, first, STAGE_PARKED);
        else
            make_ready(spool, first);
    }
    while ((first = spool_first(spool, STAGE_PARKED)) && first->due_ms <= spool->now_ms)
        make_ready(spool, first);
}

/* One whose trace awaits nothing is more likely to be final, so it goes before the parked. */
void spool_shrink(struct spool *spool, size_t bytes)
{
    while (spool->bytes[STAGE_HELD] + spool->bytes[STAGE_PARKED] > bytes) {
        struct spooled *held = spool_first(spool, STAGE_HELD);

        if (spool->bytes[STAGE_PARKED] > bytes / 4 * 3)
            make_ready(spool, spool_first(spool, STAGE_PARKED));
        else if (trace_of(spool, held))
            move(spool, held, STAGE_PARKED);
        else
            make_ready(spool, held);
    }
}

/* It is saved anew, since the state may have it as one that can change. */
void spool_refuse(struct spool *spool, struct spooled *spooled)
{
    move(spool, spooled, STAGE_REFUSED);
    unsave(spool, spooled);
    g_queue_push_tail_link(&spool->unsaved, &spooled->in_unsaved);
}

void spool_offer_refused(struct spool *spool)
{
    for (struct spooled *first; (first = spool_first(spool, STAGE_REFUSED));)
        move(spool, first, STAGE_READY);
}
