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
#include "worker/spec.h"

struct transaction {
    struct control *control;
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

#define FOR_EACH_FILE(file, transaction)                                                           \
    for (sb_file **next = (sb_file **)(transaction)->files->pdata, *file; ((file) = *next); next++)

void transaction_init(struct transaction *transaction, struct control *control,
                      const struct cursor_files *storage);
void transaction_clear(struct transaction *transaction);

/* Reads the last commit: the position and the saved state. It changes nothing on disk. */
bool transaction_resume(struct transaction *transaction, const char *plugin_name, GError **error);

/* Takes the files that `init` opened back to the last commit, and stores their
 * lengths before anything goes into them. */
bool transaction_store_start(struct transaction *transaction, const struct spec *spec,
                             const char *plugin_name, GError **error);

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
/* Takes the lines that the files hold already out of what was buffered since
 * files_remember(), for `event` or, given NULL, by a flush. */
void files_leave_out_kept(struct transaction *transaction, const struct event *event);
/* For a start that is called off: deletes the files that it made. */
void files_remove_created(struct transaction *transaction);

/* files_resume.c */

/* Cuts off what was written since the last commit, where that is certain to be all that follows. */
void files_roll_back(struct transaction *transaction);
/* Stands at the end of each file, and finds the lines past its last commit. */
bool files_resume(struct transaction *transaction, const char *instance, GError **error);

#endif
