#include "price/retirement.h"

#include "base/log.h"
#include "common/clock.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WAIT_DAYS = 7,
    DAY_SECONDS = 24 * 60 * 60
};

static char *note_path(const char *table_path)
{
    return g_strconcat(table_path, ".dropped", NULL);
}

int64_t retirement_days_left(const char *table_path, const char *provider)
{
    g_autofree char *path = note_path(table_path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *noted = NULL;
    g_autoptr(GError) error = NULL;
    struct stat info;

    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) &&
        g_file_get_contents(path, &noted, NULL, NULL) && g_str_equal(noted, provider))
        return MAX(WAIT_DAYS - (clock_wall_seconds() - info.st_mtime) / DAY_SECONDS, 0);
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents(path, provider, -1, &error))
        log_line("%s", error->message);
    return WAIT_DAYS;
}

void retirement_forget(const char *table_path)
{
    g_autofree char *path = note_path(table_path);

    unlink(path);
}
