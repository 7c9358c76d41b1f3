/* Pairs a coding CLI's call with the entry that another host has made of it. */
#ifndef LEDGER_PAIRING_H
#define LEDGER_PAIRING_H

#include "ledger/keys.h"

struct pairing {
    bool is_daemon;
    bool has_written[2]; /* A call from OTLP; one from a file. */
};

/* For a new entry with a session_call. False if it is to be left out, as a copy. If it knows more
 * than its copy, that is deleted instead. */
bool pairing_admit(struct pairing *pairing, struct db *db, struct keys *keys,
                   const struct ledger_entry *entry);

#endif
