/* The stage that knows a call's copy long after the stage of calls has forgotten the call.
 *
 * A fingerprint is a hash of something that all copies of a call share, and of its rough time.
 * The first to report it stores it twice: plain, and signed. A report that finds the plain one
 * without its own signature is a copy.
 *
 * A model call has one for each of the provider's ids, and one for its CLI's session. Where two
 * libraries report from one process, it also has one for its counts. A CLI's tool call that has
 * no id of its own has one for its run, name and outcome.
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

/* A report looks in its own period and in the nearer neighbour, so half a period either way. */
static const int64_t PERIOD_NS = INT64_C(1200) * NS_PER_SECOND;
/* Two real calls may have equal counts, so those must agree in time much more closely. */
static const int64_t COUNTS_PERIOD_NS = INT64_C(2) * NS_PER_SECOND;

struct print {
    uint64_t subject;
    uint64_t signature;
};

struct fingerprints {
    int64_t input_tokens;
    int64_t output_tokens;
    struct print source; /* The process and the library, or zeros. */
    size_t count;
    struct print prints[MOST_PRINTS];
};

static void add_print(struct fingerprints *note, uint64_t subject, uint64_t signature)
{
    if (subject && signature)
        note->prints[note->count++] = (struct print){subject, signature};
}

static bool note_tool_call(const struct event *event, struct fingerprints *note)
{
    if (!event_is_tool_without_shared_id(event))
        return false;
    struct identity identity = identity_of(event);
    *note = (struct fingerprints){0};
    if (identity.process)
        add_print(note, identity.process ^ identity.counts, identity.library);
    return true;
}

static bool note_model_call(const struct event *event, struct fingerprints *note)
{
    const sb_model_call_complete *call = &event->call;
    bool has_response = call->response_id.len >= SHORTEST_UNIQUE_ID;
    bool has_request = call->request_id.len >= SHORTEST_UNIQUE_ID;
    bool has_session = event->traits & EVENT_IN_SESSION;

    if (!call->usage)
        return false;
    note->input_tokens = usage_all_input(call->usage);
    note->output_tokens = call->usage->output_tokens;
    note->source = (struct print){0};
    note->count = 0;
    if (!has_session && call->process.len > 0 && call->library.len > 0)
        note->source = (struct print){hash_64(call->process.ptr, call->process.len, 0),
                                      hash_64(call->library.ptr, call->library.len, 0)};
    if (!(has_response || has_request || has_session))
        return note->source.subject != 0;

    struct identity identity = identity_of(event);
    if (has_response)
        add_print(note, identity.response, identity.reporter);
    if (has_request)
        add_print(note, identity.request, identity.reporter);
    if (has_session)
        add_print(note, identity.process, identity.library);
    return true;
}

static bool take_note(const struct event *event, void *note)
{
    if (event->base.kind == SB_KIND_TOOL_CALL_COMPLETE)
        return note_tool_call(event, note);
    return event->base.id.len > 0 && note_model_call(event, note);
}

static sb_key key_of(uint64_t subject, int64_t input_tokens, int64_t period, uint64_t signature)
{
    uint64_t parts[] = {subject, (uint64_t)input_tokens, (uint64_t)period, signature};

    return hash_128(parts, sizeof parts, 0);
}

/* Leaves the print, unless it is there. True if it is another's. */
static bool leave_print(struct key_store *store, int64_t now_ns, int64_t ts_ns, int64_t period_ns,
                        int64_t input_tokens, struct print print)
{
    int64_t period = ts_ns / period_ns;
    int64_t neighbour = ts_ns % period_ns < period_ns / 2 ? period - 1 : period + 1;
    sb_key plain = key_of(print.subject, input_tokens, period, PLAIN);
    sb_key plain_nearby = key_of(print.subject, input_tokens, neighbour, PLAIN);
    sb_key own = key_of(print.subject, input_tokens, period, print.signature);

    seen_prefetch(store->seen, plain_nearby);
    seen_prefetch(store->seen, own);
    if (seen_has(store->seen, plain))
        return !seen_has(store->seen, own);
    if (seen_has(store->seen, plain_nearby) &&
        !seen_has(store->seen, key_of(print.subject, input_tokens, neighbour, print.signature)))
        return true;
    key_store_add(store, plain, now_ns);
    key_store_add(store, own, now_ns);
    return false;
}

/* Whether another library reports calls from that process too. Most processes have only one. */
static bool shares_process(struct key_store *store, struct print source, int64_t now_ns)
{
    sb_key this_library = {source.subject ^ source.signature, source.signature};
    sb_key any_library = {source.subject, source.subject};
    sb_key many_libraries = {~source.subject, ~source.subject};

    if (!source.subject)
        return false;
    if (key_store_add(store, this_library, now_ns) && !key_store_add(store, any_library, now_ns))
        key_store_add(store, many_libraries, now_ns);
    return seen_has(store->seen, many_libraries);
}

static void check_prints(struct key_store *store, struct passage *passage, int64_t ts_ns,
                         const struct fingerprints *note)
{
    struct print counts = {note->source.subject + (uint64_t)note->output_tokens,
                           note->source.signature};

    for (size_t i = 0; i < note->count; i++)
        passage->was_reported |= leave_print(store, passage->now_ns, ts_ns, PERIOD_NS,
                                             note->input_tokens, note->prints[i]);
    if (shares_process(store, note->source, passage->now_ns))
        passage->was_reported |= leave_print(store, passage->now_ns, ts_ns, COUNTS_PERIOD_NS,
                                             note->input_tokens, counts);
}

static void admit(void *state, struct passage *passage, const void *note)
{
    check_prints(state, passage, passage->record->ts_ns, note);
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
    if (record && stage_fingerprints.kinds & 1U << record->kind &&
        record_read(record, &passage->event, passage->labels) && take_note(&passage->event, &note))
        check_prints(state, passage, record->ts_ns, &note);
}

/* It comes before stage_deduplicate, and so has saved by the time that one lets the journal go. */
const struct stage stage_fingerprints = {
    .kinds = 1U << SB_KIND_MODEL_CALL_COMPLETE | 1U << SB_KIND_TOOL_CALL_COMPLETE,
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
