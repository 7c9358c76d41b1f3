#include "transform/secret.h"

#include "base/error.h"
#include "base/io.h"
#include "base/log.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADVICE "set hash_secret in [host], or another state_dir"

enum {
    RANDOM_BYTES = 32
};

static bool write_random(int fd)
{
    uint8_t random[RANDOM_BYTES];
    char line[2 * RANDOM_BYTES + 1];

    if (getentropy(random, sizeof random) != 0)
        return false;
    base16_encode_update(line, sizeof random, random);
    line[sizeof line - 1] = '\n';
    return io_write(fd, line, sizeof line);
}

/* Root may try a config with `run` before the daemon has started with it. */
static bool give_to_owner(int fd, const char *folder)
{
    struct stat info;

    if (geteuid() != 0)
        return true;
    return stat(folder, &info) == 0 && fchown(fd, info.st_uid, info.st_gid) == 0;
}

/* The file appears whole, and of two processes that make it at once, both use the first's. */
static bool make_secret(const char *folder, const char *path)
{
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    AUTO_FD fd = io_make_folder(folder) ? mkostemp(draft, O_CLOEXEC) : -1;

    if (fd < 0)
        return false;
    bool ok = write_random(fd) && give_to_owner(fd, folder) && fsync(fd) == 0 &&
              (link(draft, path) == 0 || errno == EEXIST);
    int cause = errno;

    unlink(draft);
    errno = cause;
    return ok && io_sync_folder(folder);
}

char *secret_get(const char *state_dir, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, SECRET_FILE, NULL);
    g_autofree char *secret = NULL;
    g_autoptr(GError) cause = NULL;

    if (access(path, F_OK) != 0 && errno == ENOENT) {
        if (!make_secret(state_dir, path)) {
            error_set(error, "cannot make %s: %s; " ADVICE, path, g_strerror(errno));
            return NULL;
        }
        log_info("made a secret for hashes in %s", path);
    }
    if (!g_file_get_contents(path, &secret, NULL, &cause))
        error_set(error, "%s; " ADVICE, cause->message);
    else if (strlen(g_strstrip(secret)) < SECRET_SHORTEST)
        error_set(error, "%s is damaged; restore it, or delete it to get new hashes", path);
    else
        return g_steal_pointer(&secret);
    return NULL;
}
