#include "config/service.h"

#include "base/log.h"
#include "config/config.h"
#include "config/env_file.h"

#include <errno.h>
#include <unistd.h>

/* These are as conf/package/signalbus.service has them. */
#define SERVICE_ENV_FILE "/etc/signalbus/env"
#define SERVICE_LOGS "/var/log/signalbus"
#define SERVICE_CREDENTIALS "/run/credentials/signalbus.service"

static void add_systemds_variables(void)
{
    g_setenv("STATE_DIRECTORY", SYSTEM_STATE_DIR, false);
    g_setenv("LOGS_DIRECTORY", SERVICE_LOGS, false);
    g_setenv("CREDENTIALS_DIRECTORY", SERVICE_CREDENTIALS, false);
}

bool service_take_variables(const char *config, GError **error)
{
    if (!config_is_the_systems(config))
        return true;
    add_systemds_variables();
    if (access(SERVICE_ENV_FILE, R_OK) == 0)
        return env_file_apply(SERVICE_ENV_FILE, error);
    if (errno != ENOENT)
        log_line("cannot read " SERVICE_ENV_FILE ": %s; run this with sudo", g_strerror(errno));
    return true;
}

void service_borrow_variables(const char *config)
{
    if (config_is_the_systems(config))
        env_file_fill_in(SERVICE_ENV_FILE);
}
