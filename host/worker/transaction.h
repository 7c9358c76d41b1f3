/* All that a worker has done since its last commit, which is stored together or
 * not at all. It calls no plugin.
 *
 * The order matters: first the emits, then the files and set-aside events, and
 * last the cursor. A crash before the last step undoes the files and repeats the
 * events, whose emits have the same ids again.
 */
#ifndef HOST_WORKER_TRANSACTION_H
#define HOST_WORKER_TRANSACTION_H

#include "worker/output.h"

struct transaction {
    const struct cursor_files *storage;
    struct cursor committed;

    /* What the next commit stores. */
    struct progress progress;
    struct saved_state state;
    GPtrArray *files; /* Of sb_file, and a NULL. */
    GString *aside;
    GString *emits;        /* As LINK_EMIT carries them. The caller sends them, before it stores. */
    bool emits_have_cause; /* One of those came from an event's handler. */

    bool needs_flush; /* A callback has run since the last flush. */
    bool has_changes; /* A crash now would undo something. */
    bool has_large_buffer;
};

void transaction_init(struct transaction *transaction, const struct cursor_files *storage);
void transaction_clear(struct transaction *transaction);

/* Goes back to the last commit: the cursor, the saved state and the files' lengths. */
bool transaction_resume(struct transaction *transaction, const char *plugin_name, GError **error);

/* Stores the lengths of the files that `init` opened, before anything goes into them. */
bool transaction_store_start(struct transaction *transaction, const char *plugin_name,
                             GError **error);

void transaction_save_state(struct transaction *transaction, const void *data, size_t len);
/* False, with nothing done, if the state has to be saved whole instead. */
bool transaction_append_state(struct transaction *transaction, const void *data, size_t len);
void transaction_set_aside(struct transaction *transaction, struct event *event);

/* Empties the buffers of files, and a large one of set-aside events, without committing. */
bool transaction_write_out(struct transaction *transaction, GError **error);

bool transaction_is_empty(const struct transaction *transaction);
bool transaction_store(struct transaction *transaction, GError **error);

/* files.c */

/* With `probe`, only tests that the path could be opened. */
sb_file *files_open(struct transaction *transaction, const char *path, bool probe, GError **error);
void files_append(struct transaction *transaction, sb_file *file, sb_str data);
void files_free(void *file);
/* Notes, and goes back to, how much is buffered. */
void files_remember(struct transaction *transaction);
void files_forget_since(struct transaction *transaction);
bool files_write_out(struct transaction *transaction, GError **error);
/* Makes what was written durable, and marks it in `committed`. */
bool files_sync(struct transaction *transaction, GError **error);
/* Cuts off what was written since the last commit. */
void files_roll_back(struct transaction *transaction);

#endif
