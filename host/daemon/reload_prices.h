/* The end of `signalbus prices update`. It runs unattended, so it does not read the config file,
 * which somebody may be editing. */
#ifndef HOST_DAEMON_RELOAD_PRICES_H
#define HOST_DAEMON_RELOAD_PRICES_H

#include "daemon/daemon.h"

/* Puts the installed price table in force, or changes nothing. For any thread. */
bool daemon_reload_prices(struct daemon *daemon, GString *reply, GError **error);

#endif
