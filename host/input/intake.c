#include "base/error.h"
#include "base/lock.h"
#include "input/internal.h"

#include <inttypes.h>
#include <signalbus/text.h>

enum {
    PREFETCHED_KEYS = 512,
    KEPT_BUFFER = 1 << 20,
    FAILURE_LIFE_MS = 10000
};

struct intake *intake_new(struct journal *journal, struct intake_rules *rules,
                          const char *state_dir, GError **error)
{
    struct intake *intake = g_new(struct intake, 1);

    *intake = (struct intake){
        .journal = journal,
        .pool_lock = PTHREAD_MUTEX_INITIALIZER,
        .rules = *rules,
        .idle_decoders = g_ptr_array_new_with_free_func((GDestroyNotify)decoder_free),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .seen = seen_new(rules->window),
        .runs = runs_new(),
        .new_keys = g_array_new(false, false, sizeof(sb_key)),
        .rewritten = g_string_new(NULL),
        .labels = g_array_new(false, false, sizeof(sb_label)),
        .status.window = rules->window,
        .unsaved_keys = g_array_new(false, false, sizeof(sb_key)),
    };
    *rules = (struct intake_rules){0};
    if (!intake->seen)
        error_set(error, "dedup_window: there is no memory for %" PRIu64 " ids",
                  intake->status.window);
    if (!intake->seen || (state_dir && !intake_recall(intake, state_dir, error)))
        g_clear_pointer(&intake, intake_free);
    return intake;
}

void intake_free(struct intake *intake)
{
    if (!intake)
        return;
    g_ptr_array_unref(intake->idle_decoders);
    intake_rules_clear(&intake->rules);
    seen_free(intake->seen);
    runs_free(intake->runs);
    idlog_close(intake->idlog);
    g_array_unref(intake->new_keys);
    g_array_unref(intake->unsaved_keys);
    g_array_unref(intake->labels);
    g_string_free(intake->rewritten, true);
    g_free(intake);
}

static void prefetch_keys(const struct intake *intake, sb_str records)
{
    int left = PREFETCHED_KEYS;

    RECORD_FOR_EACH (record, records.ptr, records.ptr + records.len) {
        if (record->traits & EVENT_DEDUPLICATE)
            seen_prefetch(intake->seen, record->key);
        if (--left == 0)
            break;
    }
}

static bool is_duplicate(struct intake *intake, const struct record *record, int64_t now_ns)
{
    sb_key key = record->key;

    if (!(record->traits & EVENT_DEDUPLICATE) || intake->status.window == 0)
        return false;
    if (!seen_add(intake->seen, key, now_ns))
        return true;
    g_array_append_val(intake->new_keys, key);
    return false;
}

/* Returns the records to journal. They are copied only if one has to change. */
static sb_str admit(struct intake *intake, sb_str records, struct intake_counts *counts)
{
    const char *end = records.ptr + records.len;
    const char *uncopied = records.ptr;
    int64_t now_ns = clock_wall_ns();
    struct event event;

    g_string_truncate(intake->rewritten, 0);
    RECORD_FOR_EACH (record, records.ptr, end) {
        const char *start = (const char *)record;

        if ((counts->accepted + counts->duplicates) % PREFETCHED_KEYS == 0)
            prefetch_keys(intake, (sb_str){start, (size_t)(end - start)});
        bool duplicate = is_duplicate(intake, record, now_ns);
        bool changed = !duplicate && RUNS_KINDS & 1U << record->kind &&
                       record_read(record, &event, intake->labels) &&
                       runs_observe(intake->runs, &event);

        counts->duplicates += duplicate;
        counts->accepted += !duplicate;
        if (duplicate || changed) {
            sb_text_add(intake->rewritten, uncopied, (size_t)(start - uncopied));
            uncopied = start + record->size;
        }
        if (changed)
            record_append(intake->rewritten, &event);
    }
    if (uncopied == records.ptr)
        return records;
    sb_text_add(intake->rewritten, uncopied, (size_t)(end - uncopied));
    return sb_text_view(intake->rewritten);
}

/* Events that were not journalled must count as new when they are sent again. */
static void take_back(struct intake *intake, guint first_key, const GError *cause)
{
    for (guint i = first_key; i < intake->new_keys->len; i++)
        seen_remove(intake->seen, g_array_index(intake->new_keys, sb_key, i));
    g_array_set_size(intake->new_keys, first_key);
    runs_undo(intake->runs);
    intake->failed_ms = clock_ms();
    log_complain(&intake->append_failures, "%s; new events are turned away", cause->message);
}

static void count(struct intake_status *status, struct intake_counts counts,
                  struct otlp_counts spans)
{
    status->counts.accepted += counts.accepted;
    status->counts.duplicates += counts.duplicates;
    status->otlp.mapped += spans.mapped;
    status->otlp.ignored += spans.ignored;
    status->otlp.repeated += spans.repeated;
    status->otlp.rejected += spans.rejected;
}

static void keep(struct intake *intake, bool took_input)
{
    runs_keep(intake->runs);
    if (!intake->idlog)
        g_array_set_size(intake->new_keys, 0);
    if (intake->failed_ms && took_input) {
        intake->failed_ms = 0;
        log_complain(&intake->append_failures, "the journal takes events again");
    }
    if (intake->rewritten->allocated_len > KEPT_BUFFER) {
        g_string_free(intake->rewritten, true);
        intake->rewritten = g_string_new(NULL);
    }
}

static bool append(struct intake *intake, const struct decoder *decoder, bool reserved,
                   struct intake_counts *counts, uint64_t *end, GError **error)
{
    LOCKED(&intake->lock);
    guint first_key = intake->new_keys->len;
    sb_str records = admit(intake, sb_text_view(decoder->records), counts);
    GError *cause = NULL;

    if (!journal_append(intake->journal, records, reserved, end, &cause)) {
        take_back(intake, first_key, cause);
        g_propagate_error(error, cause);
        return false;
    }
    intake->end = *end;
    count(&intake->status, *counts, decoder->otlp_sink.counts);
    keep(intake, records.len > 0 && !reserved);
    return true;
}

bool intake_submit(struct intake *intake, struct decoder *decoder, bool reserved,
                   struct intake_counts *counts, GError **error)
{
    struct intake_counts added = {0};
    uint64_t end;

    if (!append(intake, decoder, reserved, &added, &end, error))
        return false;
    g_string_truncate(decoder->records, 0);
    decoder->otlp_sink.counts = (struct otlp_counts){0};
    journal_sync(intake->journal, end);
    if (counts) {
        counts->accepted += added.accepted;
        counts->duplicates += added.duplicates;
    }
    return true;
}

void intake_count_refused(struct intake *intake, uint64_t count)
{
    LOCKED(&intake->lock);
    intake->status.refused += count;
}

struct intake_status intake_status(struct intake *intake)
{
    LOCKED(&intake->lock);
    /* A failure expires, or a load balancer that heeds /healthz would never try us again. */
    intake->status.is_failing =
        intake->failed_ms && clock_ms() - intake->failed_ms < FAILURE_LIFE_MS;
    intake->status.ids = seen_count(intake->seen);
    intake->status.oldest_id_ns = seen_oldest_ns(intake->seen);
    return intake->status;
}
