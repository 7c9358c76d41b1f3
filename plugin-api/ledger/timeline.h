/* One run, step by step: its calls, tools, failures and sub-agents. */
#ifndef LEDGER_TIMELINE_H
#define LEDGER_TIMELINE_H

#include "ledger/reader.h"
#include "ledger/schema.h"

/* Text is null where the event had none. */
struct step {
    enum entry_kind kind; /* ENTRY_RUN is the end of the run or of a sub-agent. */
    int64_t ts_ns;        /* When it ended. */
    int64_t duration_us;  /* 0 if it was not given. */
    unsigned depth;       /* 0 in the run itself, 1 in its sub-agents, and so on. */
    sb_str run;
    sb_str agent;
    sb_str name; /* The model or the tool. */
    sb_str provider;
    sb_str stop_reason;
    sb_str cost_note;
    int64_t cost_source; /* SB_COST_..., of a call or an own total. */
    bool has_failed;
    unsigned repeats;     /* Of a tool: how many of its run's tool calls just before were of it. */
    sb_total sums[SUMS];  /* Of this step alone. */
    sb_total running;     /* The spend up to and with this step, sub-agents included. */
    bool is_running_sure; /* None of that is guessed or unpriced. */
};

struct run_name {
    sb_str id;
    sb_str service; /* Null if the id names one run in all services. */
};

struct timeline {
    /* Of struct run_name: a few of the runs that fit. The rest is set only if there is one. */
    GArray *matches;
    sb_str id;
    sb_str agent;
    sb_str service;
    sb_str parent; /* The run that started it. */
    sb_str labels; /* A JSON object; see members.h. */
    int64_t started_ns;
    int64_t last_ns;
    bool has_ended;
    struct cell own;   /* Without sub-agents, as a table by run has it. No latencies. */
    struct cell total; /* With them. */
    size_t sub_agents;
    GArray *steps;  /* In the order of their ends. */
    size_t omitted; /* Steps past the limit. The sums have them. */
    GStringChunk *text;
};

/* Finds the run in the reader's span whose id is `id` or, failing that, starts with it. `service`
 * chooses among services, unless it is null; "" is none. The reader's filter plays no part. A
 * `limit` of 0 keeps all steps. The result lives no longer than the reader. */
struct timeline *timeline_read(struct ledger_reader *reader, sb_str id, sb_str service,
                               size_t limit);
void timeline_free(struct timeline *timeline);

static inline const struct step *timeline_step(const struct timeline *timeline, size_t index)
{
    return &g_array_index(timeline->steps, struct step, index);
}

#endif
