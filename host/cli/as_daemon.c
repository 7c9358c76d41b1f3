#include "cli/as_daemon.h"

#include "base/error.h"
#include "config/config.h"
#include "config/env_file.h"
#include "config/service.h"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

bool as_daemon_take_environment(const char *config, const char *env_file, GError **error)
{
    return env_file ? env_file_apply(env_file, error) : service_take_variables(config, error);
}

static char *name_of_user(uid_t uid)
{
    const struct passwd *entry = getpwuid(uid);

    return entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", uid);
}

/* `gid` is for a user who is not in the passwd file. */
static bool become(uid_t uid, gid_t gid, GError **error)
{
    g_autofree char *name = name_of_user(uid);
    const struct passwd *entry = getpwuid(uid);

    if (entry) {
        gid = entry->pw_gid;
        g_setenv("HOME", entry->pw_dir, true);
    }
    g_setenv("USER", name, true);
    if ((entry ? initgroups(name, gid) : setgroups(0, NULL)) != 0 || setgid(gid) != 0 ||
        setuid(uid) != 0)
        return error_set_errno(error, "cannot check as the user %s", name);
    return true;
}

static bool find_user(const char *user, uid_t *uid, GError **error)
{
    const struct passwd *entry = getpwnam(user);
    guint64 number;

    if (!entry && !g_ascii_string_to_unsigned(user, 10, 0, (uid_t)-2, &number, NULL))
        return error_set(error, "--user: there is no user %s", user);
    *uid = entry ? entry->pw_uid : (uid_t)number;
    return true;
}

/* A config that names no state_dir may be one for `run`, and says nothing of a daemon. */
static bool find_owner(const char *config, struct stat *folder)
{
    g_autofree char *named = config_find_named_state_dir(config);

    if (named)
        return stat(named, folder) == 0;
    return config_is_the_systems(config) && stat(SYSTEM_STATE_DIR, folder) == 0;
}

static bool become_owner(const char *config, char **note, GError **error)
{
    struct stat folder;

    if (!find_owner(config, &folder) || folder.st_uid == geteuid() || folder.st_uid == 0)
        return true;
    g_autofree char *owner = name_of_user(folder.st_uid);
    if (geteuid() != 0) {
        *note = g_strdup_printf("checked with your rights; use sudo to check as the user %s, "
                                "who owns state_dir",
                                owner);
        return true;
    }
    *note =
        g_strdup_printf("checked as the user %s, who owns state_dir; --user names another", owner);
    return become(folder.st_uid, folder.st_gid, error);
}

bool as_daemon_take_user(const char *config, const char *user, char **note, GError **error)
{
    uid_t uid = 0;

    if (!user)
        return become_owner(config, note, error);
    return find_user(user, &uid, error) && (uid == geteuid() || become(uid, uid, error));
}
