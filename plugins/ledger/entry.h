/* One row of the table entry, made from an event and held until it is written. */
#ifndef LEDGER_ENTRY_H
#define LEDGER_ENTRY_H

#include "names.h"

#include <signalbus/event-types.h>

/* These three lists follow the table's columns. */
enum entry_number {
    NUMBER_TS,
    NUMBER_KEY_LOW,
    NUMBER_KEY_HIGH,
    NUMBER_KIND,
    NUMBER_DURATION,
    NUMBER_FAILED,
    NUMBER_COST,
    NUMBER_COST_SOURCE,
    NUMBER_HAS_USAGE,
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
    NUMBER_MISFIT,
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
    TEXT_ADOPTED_SPAN_IDS,
    TEXTS
};

/* The misfit of a call that waits for a run of its trace. */
#define MISFIT_NO_RUN INT64_MAX

struct entry {
    int64_t numbers[NUMBERS];
    sb_str texts[TEXTS];
    bool time_may_differ; /* When the same event comes again. */
};

/* Entries with their text. */
struct batch {
    GArray *entries;
    GStringChunk *text;
    size_t text_len;
    GString *labels;
};

void batch_init(struct batch *batch);
void batch_empty(struct batch *batch);
void batch_clear(struct batch *batch);

/* Takes a ModelCallComplete, a ModelCallFailed, a ToolCallComplete or an AgentRunComplete. */
void batch_add(struct batch *batch, const sb_event *event, sb_str adopted_span_ids);

/* Writes the entries of one transaction. Start it with `db` and `names` alone. */
struct inserter {
    struct db *db;
    struct names *names;
    sqlite3_stmt *statement;
    int64_t bound[NUMBERS + TEXTS];
};

/* False if an entry with this time and key is already there. */
bool entry_insert(struct inserter *inserter, const struct entry *entry);

#endif
