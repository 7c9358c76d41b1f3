/* The spool's saved state: a version, and then changes. Each starts with a number of 64 bits.
 * A 0 is followed by a span, which gets the next serial. Any other is a serial that has gone. */
#include "spool.h"

#include <signalbus/text.h>

static const uint64_t STATE_VERSION = 1;
static const uint64_t NEW_SPAN = 0;

static bool take(sb_str *rest, void *to, size_t len)
{
    if (rest->len < len)
        return false;
    memcpy(to, rest->ptr, len);
    *rest = (sb_str){rest->ptr + len, rest->len - len};
    return true;
}

/* Notes where each span starts, by its serial less 1; NULL for those that have gone. */
static bool read_changes(sb_str rest, GPtrArray *starts)
{
    uint64_t change;
    struct span_head head;

    while (take(&rest, &change, sizeof change)) {
        if (change > starts->len)
            return false;
        if (change != NEW_SPAN) {
            starts->pdata[change - 1] = NULL;
            continue;
        }
        g_ptr_array_add(starts, (void *)rest.ptr);
        if (!take(&rest, &head, sizeof head))
            return false;
        size_t len = (size_t)head.service_len + head.text_len;
        if (len > rest.len || MAX(head.span_len, head.event_len) > head.text_len)
            return false;
        rest = (sb_str){rest.ptr + len, rest.len - len};
    }
    return rest.len == 0;
}

static void restore(struct spool *spool, const char *start, uint64_t serial)
{
    struct span_head head;
    const char *service = start + sizeof head;

    memcpy(&head, start, sizeof head);
    struct spooled *spooled = spool_add(spool, head, service, service + head.service_len);
    g_queue_unlink(&spool->unsaved, &spooled->in_unsaved);
    spooled->serial = serial;
    spooled->may_be_sent = true;
}

bool spool_load(struct spool *spool, sb_str saved)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    uint64_t version;

    if (saved.len == 0)
        return true;
    if (!take(&saved, &version, sizeof version) || version != STATE_VERSION ||
        !read_changes(saved, starts))
        return false;
    for (guint i = 0; i < starts->len; i++) {
        if (starts->pdata[i])
            restore(spool, starts->pdata[i], i + 1);
    }
    spool->last_serial = starts->len;
    return true;
}

static void write_spans(struct spool *spool, const GQueue *queue, GString *out)
{
    for (const GList *link = queue->head; link; link = link->next) {
        struct spooled *spooled = link->data;

        spooled->serial = ++spool->last_serial;
        sb_text_add(out, &NEW_SPAN, sizeof NEW_SPAN);
        sb_text_add(out, &spooled->head, sizeof spooled->head);
        sb_text_add(out, spooled->text, (size_t)spooled->head.service_len + spooled->head.text_len);
    }
}

static bool save_changes(struct spool *spool, const sb_host *host, GString *out)
{
    sb_text_add(out, spool->removed->data, spool->removed->len * sizeof(uint64_t));
    write_spans(spool, &spool->unsaved, out);
    return host->append_state(host, out->str, out->len);
}

static void save_whole(struct spool *spool, const sb_host *host, GString *out)
{
    sb_text_add(g_string_truncate(out, 0), &STATE_VERSION, sizeof STATE_VERSION);
    spool->last_serial = 0;
    for (enum stage stage = 0; stage < STAGES; stage++)
        write_spans(spool, &spool->stages[stage], out);
    host->save_state(host, out->str, out->len);
}

/* Whether the changes would touch more spans than the whole has. */
static bool has_mostly_changed(const struct spool *spool)
{
    size_t count = 0;

    for (enum stage stage = 0; stage < STAGES; stage++)
        count += spool->stages[stage].length;
    return spool->unsaved.length + spool->removed->len >= count;
}

void spool_save(struct spool *spool, const sb_host *host)
{
    if (spool->unsaved.length == 0 && spool->removed->len == 0)
        return;
    GString *out = g_string_truncate(spool->saving, 0);

    if (has_mostly_changed(spool) || !save_changes(spool, host, out))
        save_whole(spool, host, out);
    while (g_queue_pop_head_link(&spool->unsaved))
        continue;
    g_array_set_size(spool->removed, 0);
}
