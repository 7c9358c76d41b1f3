/* Makes an event again from what the ledger keeps of it, for a filter to read. */
#ifndef LEDGER_ENTRY_EVENT_H
#define LEDGER_ENTRY_EVENT_H

#include "ledger/labels.h"
#include "ledger/scan.h"

struct entry_event;

/* Events get the labels that `reads` has. */
struct entry_event *entry_event_new(struct name_cache *names, const struct grouping *reads);
void entry_event_free(struct entry_event *event);

/* An event with what a key says. It lives until the next. */
const sb_event *entry_event_of_key(struct entry_event *event, enum entry_kind kind,
                                   const struct cell_key *key, const struct labels *labels);

/* Adds to that event what any scan has of an entry. */
const sb_event *entry_event_add_scanned(struct entry_event *event, const struct scanned *entry);

/* Adds the rest of an entry with ALL_COLUMNS to that event. */
void entry_event_complete(struct entry_event *event, const struct scanned *entry);

#endif
