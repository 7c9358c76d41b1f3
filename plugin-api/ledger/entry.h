/* One row of the table entry, made from an event and held until it is written. */
#ifndef LEDGER_ENTRY_H
#define LEDGER_ENTRY_H

#include "ledger/names.h"
#include "ledger/session_call.h"

#include <signalbus/event-types.h>

/* These three lists follow the table's columns. */
enum entry_number {
    NUMBER_TS,
    NUMBER_KEY_LOW,
    NUMBER_KEY_HIGH,
    NUMBER_KIND,
    NUMBER_DURATION,
    NUMBER_PROBLEM,
    NUMBER_COST,
    NUMBER_COST_SOURCE,
    NUMBER_FLAGS,
    NUMBER_TOTAL_TOKENS,
    NUMBER_INPUT,
    NUMBER_CACHE_READ,
    NUMBER_CACHE_WRITE,
    NUMBER_OUTPUT,
    NUMBER_REASONING,
    NUMBER_CACHE_WRITE_1H,
    NUMBER_WEB_SEARCHES,
    NUMBER_REPORTED_COST,
    NUMBER_TURNS,
    NUMBER_PARENT_RUN,
    NUMBERS
};

enum entry_text {
    NAME_SUBJECT, /* The model or the tool. */
    NAME_AGENT,
    NAME_SERVICE,
    NAME_LABELS,
    NAME_AGENT_CLASS,
    NAME_PROVIDER,
    NAME_SERVICE_TIER,
    NAME_STOP_REASON,
    NAME_PRICED_AS,
    NAMES, /* Those above are stored as ids. */
    TEXT_AGENT_ID = NAMES,
    TEXT_EVENT_ID,
    TEXT_TOOL_USE_ID,
    TEXT_TRACE_ID,
    TEXT_SPAN_ID,
    TEXT_PARENT_SPAN_ID,
    TEXT_DETAILS,
    TEXTS
};

struct ledger_entry {
    int64_t numbers[NUMBERS];
    sb_str texts[TEXTS];
    sb_str cost_note;     /* Stored as an id, in place of NUMBER_PROBLEM. */
    sb_str parent_run;    /* The same, in place of NUMBER_PARENT_RUN. */
    bool time_may_differ; /* When the same event comes again. */
    bool is_amendment;
    struct session_call session_call;
};

/* Entries with their text. */
struct entry_batch {
    GArray *entries;
    GStringChunk *text;
    size_t text_len;
    GString *labels;
    GString *details;
};

void entry_batch_init(struct entry_batch *batch);
void entry_batch_empty(struct entry_batch *batch);
void entry_batch_clear(struct entry_batch *batch);

/* Takes a ModelCallComplete, a ModelCallFailed, a ToolCallComplete or an AgentRunComplete.
 * The result lives until the next. */
struct ledger_entry *entry_batch_add(struct entry_batch *batch, const sb_event *event);

/* For a call that came unpriced, and has been given a price since. */
void entry_mark_repriced(struct ledger_entry *entry);

/* For an entry that was made from a form of `amendment`. */
void entry_mark_amended(struct ledger_entry *entry, const sb_amendment *amendment);

/* Writes the entries of one transaction. Start it with `db` and `names` alone. */
struct inserter {
    struct db *db;
    struct name_cache *names;
    sqlite3_stmt *statement;
    int64_t bound[NUMBERS + TEXTS];
};

/* False if an entry with this time and key is already there. */
bool entry_insert(struct inserter *inserter, const struct ledger_entry *entry);

#endif
