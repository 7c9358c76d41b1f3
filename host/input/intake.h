/* The one way into the journal. Any thread may call these.
 *
 * An input decodes, appends a ticket and goes on; the ticket completes when its
 * events are synced. While the journal is full, tickets wait in the order in
 * which they came, and an input that has enough of them waiting reads no more.
 * That is how a full journal pushes back, on every input alike.
 */
#ifndef HOST_INPUT_INTAKE_H
#define HOST_INPUT_INTAKE_H

#include "input/rules.h"
#include "input/writer.h"

struct intake;

/* Takes over `rules`. With `state_dir`, ids and open runs outlast a restart. */
struct intake *intake_new(struct journal *journal, struct intake_rules *rules,
                          const char *state_dir, GError **error);

/* Every ticket must be done. Takes NULL. */
void intake_free(struct intake *intake);

/* For a reload. Takes over `rules`, all but its sizes and times. Its transforms must be open. */
void intake_set_rules(struct intake *intake, struct intake_rules *rules);

/* Takes over `prices`, and leaves the other rules as they are. */
void intake_set_prices(struct intake *intake, struct prices *prices);

/* The prices in force. Unref them. */
struct prices *intake_prices(struct intake *intake);

/* As transforms_statuses(), of those in force. */
GArray *intake_transform_statuses(struct intake *intake);

/* Lends a decoder. Hold it only while decoding, and take its parcel before returning it. */
struct decoder *intake_borrow(struct intake *intake);
void intake_return(struct intake *intake, struct decoder *decoder);

/* Queues the ticket, and never blocks. One of the next two must follow, for any number of them. */
void intake_append(struct intake *intake, struct ticket *ticket);

/* Writes what is queued, and leaves the sync to the intake's own thread. */
void intake_write(struct intake *intake);

/* For a thread with nothing else to do: it also syncs, if the disk is quick and
 * free, because waking another core would take longer. */
void intake_write_and_sync(struct intake *intake);

/* For the shutdown: from now on, no ticket waits for room. */
void intake_stop_waiting(struct intake *intake);

/* Whether the last append did not succeed, and that was just now. It never blocks. */
bool intake_is_failing(const struct intake *intake);

struct intake_status intake_status(struct intake *intake);

/* Journals and syncs what is due by the clock, such as the end of a quiet session. Call it often,
 * and with `is_final` when no more input will come. */
void intake_tick(struct intake *intake, bool is_final);

/* Stores the latest ids. Call it often, from one thread: until then they take memory. */
void intake_save(struct intake *intake);

#endif
