/* The stage that knows a call's copy long after the stage of calls has forgotten the call.
 *
 * A call has a fingerprint for each of the provider's ids, and one for its CLI's session. Each
 * is a hash of that, its input count and its rough time. It is stored twice: plain, and signed by
 * the reporter. A report that finds the plain one without its own signature is another's copy.
 */
#include "base/hash.h"
#include "common/clock.h"
#include "event/memo.h"
#include "stage/call_note.h"
#include "stage/key_store.h"

enum {
    MOST_PRINTS = 3,
    SHORTEST_UNIQUE_ID = 16, /* Shorter ones are counters, which come round again. */
    PLAIN = 0
};

/* A report looks in its own period and in the nearer neighbour, so ten minutes either way. */
static const int64_t PERIOD_NS = INT64_C(1200) * NS_PER_SECOND;

struct fingerprints {
    int64_t input_tokens;
    int64_t ts_ns;
    size_t count;
    struct print {
        uint64_t subject;
        uint64_t signature;
    } prints[MOST_PRINTS];
};

static void add_print(struct fingerprints *note, uint64_t subject, uint64_t signature)
{
    if (subject && signature)
        note->prints[note->count++] = (struct print){subject, signature};
}

static bool take_note(const struct event *event, void *room)
{
    const sb_model_call_complete *call = &event->call;
    struct fingerprints *note = room;
    bool has_response = call->response_id.len >= SHORTEST_UNIQUE_ID;
    bool has_request = call->request_id.len >= SHORTEST_UNIQUE_ID;
    bool has_session = event->traits & EVENT_IN_SESSION;

    if (!(has_response || has_request || has_session) || !call->usage || call->base.id.len == 0)
        return false;
    struct identity identity = identity_of(event);
    *note = (struct fingerprints){usage_all_input(call->usage), call->base.ts_ns};
    if (has_response)
        add_print(note, identity.response, identity.reporter);
    if (has_request)
        add_print(note, identity.request, identity.reporter);
    if (has_session)
        add_print(note, identity.process, identity.library);
    return note->count > 0;
}

static sb_key key_of(const struct fingerprints *note, uint64_t subject, int64_t period,
                     uint64_t signature)
{
    uint64_t parts[] = {subject, (uint64_t)note->input_tokens, (uint64_t)period, signature};

    return hash_128(parts, sizeof parts, 0);
}

/* True if only others have left it. */
static bool leave_print(struct key_store *store, const struct fingerprints *note,
                        struct print print, int64_t now_ns)
{
    int64_t period = note->ts_ns / PERIOD_NS;
    int64_t neighbour = note->ts_ns % PERIOD_NS < PERIOD_NS / 2 ? period - 1 : period + 1;
    sb_key plain = key_of(note, print.subject, period, PLAIN);
    sb_key plain_nearby = key_of(note, print.subject, neighbour, PLAIN);
    sb_key own = key_of(note, print.subject, period, print.signature);

    seen_prefetch(store->seen, plain);
    seen_prefetch(store->seen, plain_nearby);
    if (!key_store_add(store, own, now_ns))
        return false;
    if (key_store_add(store, plain, now_ns) && !seen_has(store->seen, plain_nearby))
        return false;
    return !seen_has(store->seen, key_of(note, print.subject, neighbour, print.signature));
}

static void admit(void *state, struct passage *passage, const void *room)
{
    const struct fingerprints *note = room;

    for (size_t i = 0; i < note->count; i++)
        passage->was_reported |= leave_print(state, note, note->prints[i], passage->now_ns);
}

static void *open_stage(const struct stage_setup *setup, GError **error)
{
    return key_store_open(setup, "ids.calls", error);
}

static void recall(void *state, struct passage *passage)
{
    const struct record *record = passage->record;
    struct fingerprints note;

    if (record->kind == EVENT_MEMO)
        record = memo_record(record);
    if (record && record->kind == SB_KIND_MODEL_CALL_COMPLETE &&
        record_read(record, &passage->event, passage->labels) && take_note(&passage->event, &note))
        admit(state, passage, &note);
}

/* It comes before stage_deduplicate, and so has saved by the time that one lets the journal go. */
const struct stage stage_fingerprints = {
    .kinds = 1U << SB_KIND_MODEL_CALL_COMPLETE,
    .take_note = take_note,
    .note_size = sizeof(struct fingerprints),
    .open = open_stage,
    .close = key_store_close,
    .admit = admit,
    .keep = key_store_keep,
    .undo = key_store_undo,
    .recall_from = key_store_recall_from,
    .recall = recall,
    .snapshot = key_store_snapshot,
    .save = key_store_save,
};
