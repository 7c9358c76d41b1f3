/* The host's side of `isolation = sandbox`: what one worker may use. For one thread.
 *
 * A rule holds for a file, not for its name. So the host makes a plugin's missing files before
 * the worker starts, and starts it again when one is replaced. A rule for their folder instead
 * would open all that lies beside them, which may be the config or the state.
 */
#ifndef HOST_SANDBOX_SANDBOX_H
#define HOST_SANDBOX_SANDBOX_H

#include "config/settings.h"
#include "sandbox/enter.h"

struct sandbox;

/* Allows the system's files, the plugin's own at `plugin_path`, and what the `allow_` keys in
 * `settings` say. Fails where the kernel cannot enforce that. With `makes_files`, missing files to
 * write are made, and a temporary folder that lasts as long as the result. The section must outlive
 * it. */
struct sandbox *sandbox_new(const struct section *section, const struct settings *settings,
                            const char *plugin_path, bool makes_files, GError **error);

/* Takes over an environment, and returns it with what programs need to know in a sandbox. */
char **sandbox_adapt_environment(const struct sandbox *sandbox, char **environment);

/* Allows what the section gives for these options of the plugin. */
bool sandbox_allow_options(struct sandbox *sandbox, const sb_option *options, GError **error);

/* These take an open folder of the host's own. */
void sandbox_allow_journal(struct sandbox *sandbox, int fd);
void sandbox_allow_backup(struct sandbox *sandbox, int fd);

/* The caller closes the descriptor. Fails if a rule could not be added. */
bool sandbox_finish(struct sandbox *sandbox, struct confinement *confinement, GError **error);

/* A path that has come, gone or been replaced since it was allowed; otherwise NULL. */
const char *sandbox_find_replaced(const struct sandbox *sandbox);

/* Adds what to allow to a fault's message, if the sandbox may be its cause. */
void sandbox_add_advice(const struct sandbox *sandbox, GString *fault);

/* Logs the same for lines that the worker or its programs printed, the first few times. */
void sandbox_log_advice(struct sandbox *sandbox, const char *lines);

/* For a worker that never started: removes the files that were made for it. */
void sandbox_remove_made(const struct sandbox *sandbox);

void sandbox_free(struct sandbox *sandbox);

#endif
