/* Gives `check` the variables and the rights that the daemon has.
 * Call these while there is one thread. */
#ifndef HOST_CLI_AS_DAEMON_H
#define HOST_CLI_AS_DAEMON_H

#include <glib.h>
#include <stdbool.h>

/* Sets the variables of `env_file`. If that is NULL and the config is the package's, it sets
 * those of the packaged service. */
bool as_daemon_take_environment(const char *config, const char *env_file, GError **error);

/* Becomes `user`, a name or a number, for good. If that is NULL, root becomes the owner of the
 * config's state_dir. `*note` gets what to say about this if the check fails, or stays NULL. */
bool as_daemon_take_user(const char *config, const char *user, char **note, GError **error);

#endif
