/* Each worker's own temporary folder. The system's is shared, so it stays shut. */
#include "sandbox/internal.h"

#include <ftw.h>
#include <stdio.h>

enum {
    MOST_OPEN_FOLDERS = 16
};

/* Where the system has no temporary folder to write in, a sandbox has none either. */
void temporary_make(struct sandbox *sandbox)
{
    sandbox->temporary = g_dir_make_tmp("signalbus-sandbox-XXXXXX", NULL);
    if (sandbox->temporary)
        paths_allow(sandbox, sandbox->temporary, MAY_WRITE);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    remove(path);
    return FTW_CONTINUE;
}

/* A program that outlives its worker cannot lead this walk elsewhere: it can make no links. */
void temporary_remove(struct sandbox *sandbox)
{
    if (sandbox->temporary)
        nftw(sandbox->temporary, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    g_clear_pointer(&sandbox->temporary, g_free);
}
