/* A stored model call, made into the ABI's struct again with all that its price depends on. */
#ifndef LEDGER_CALL_H
#define LEDGER_CALL_H

#include "ledger/names.h"
#include "ledger/schema.h"

#include <signalbus/event-types.h>

/* The host's words for these two reasons. Format 1 kept no notes. */
#define NOTE_NO_USAGE "no usage"
#define NOTE_NOT_KEPT "no reason was kept"

/* Prices that are the caller's to supply: the library knows none. */
struct ledger_prices {
    uint64_t digest; /* Differs whenever they do. */
    /* As sb_host.price. */
    const sb_model_call_complete *(*price)(void *data, const sb_model_call_complete *call);
    void *data;
};

/* The columns of entry that all statements which read a whole entry start with. */
#define ENTRY_COLUMNS                                                                              \
    "ts_ns, kind, duration_us, problem, cost_picousd, cost_source, flags, total_tokens,"           \
    " input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, subject, agent,"         \
    " service, labels, agent_id, provider, parent_run"
/* With those that only pricing needs. */
#define CALL_COLUMNS                                                                               \
    ENTRY_COLUMNS ", key_low, key_high, reasoning_tokens, cache_write_1h_tokens, web_searches,"    \
                  " reported_picousd, service_tier, priced_as, details"
#define ALL_COLUMNS                                                                                \
    CALL_COLUMNS ", agent_class, stop_reason, turns, event_id, tool_use_id, trace_id, span_id,"    \
                 " parent_span_id"

enum entry_column {
    COLUMN_TS,
    COLUMN_KIND,
    COLUMN_DURATION,
    COLUMN_PROBLEM,
    COLUMN_COST,
    COLUMN_COST_SOURCE,
    COLUMN_FLAGS,
    COLUMN_TOTAL_TOKENS,
    COLUMN_INPUT,
    COLUMN_CACHE_READ,
    COLUMN_CACHE_WRITE,
    COLUMN_OUTPUT,
    COLUMN_SUBJECT,
    COLUMN_AGENT,
    COLUMN_SERVICE,
    COLUMN_LABELS,
    COLUMN_AGENT_ID,
    COLUMN_PROVIDER,
    COLUMN_PARENT_RUN,

    COLUMN_KEY_LOW,
    COLUMN_KEY_HIGH,
    COLUMN_REASONING,
    COLUMN_CACHE_WRITE_1H,
    COLUMN_WEB_SEARCHES,
    COLUMN_REPORTED_COST,
    COLUMN_SERVICE_TIER,
    COLUMN_PRICED_AS,
    COLUMN_DETAILS,

    COLUMN_AGENT_CLASS,
    COLUMN_STOP_REASON,
    COLUMN_TURNS,
    COLUMN_EVENT_ID,
    COLUMN_TOOL_USE_ID,
    COLUMN_TRACE_ID,
    COLUMN_SPAN_ID,
    COLUMN_PARENT_SPAN_ID,
};

struct call_reader;

struct call_reader *call_reader_new(struct name_cache *names);
void call_reader_free(struct call_reader *reader);

/* The call in a row of CALL_COLUMNS. It lives until the next, and its model as long as `names`. */
const sb_model_call_complete *call_read(struct call_reader *reader, sqlite3_stmt *row);

static inline bool cost_is_doubtful(int64_t source)
{
    return source == SB_COST_GUESSED || source == SB_COST_UNPRICED;
}

/* Whether no price can replace it. `flags` are the entry's. */
static inline bool cost_is_bill(int64_t source, int64_t flags)
{
    return source == SB_COST_REPORTED && !(flags & ENTRY_ESTIMATE);
}

/* Its cost_note, or what can be said without one. Null unless the cost is doubtful. */
sb_str call_note(const sb_model_call_complete *call);

#endif
