#include "supervise/code_files.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/lock.h"
#include "supervise/internal.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    LARGEST_TO_READ = 1 << 20, /* To read a whole interpreter would slow each start. */
    MOST_FILES = 1000,
};

struct code_file {
    uint64_t digest;
    char path[];
};

static bool digest_content(const char *path, size_t size, uint64_t *digest)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autofree char *bytes = g_malloc(size + 1);

    if (fd < 0 || !io_read(fd, bytes, size))
        return false;
    *digest = hash_64(bytes, size, 0);
    return true;
}

/* False if it is no regular file. */
static bool digest_file(const char *path, uint64_t *digest)
{
    struct stat info;

    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode))
        return false;
    if (info.st_size > LARGEST_TO_READ || !digest_content(path, (size_t)info.st_size, digest))
        *digest = hash_64(&info.st_ctim, sizeof info.st_ctim, info.st_ino);
    return true;
}

void code_files_add(struct instance *instance, const char *path)
{
    size_t size = strlen(path) + 1;
    g_autofree struct code_file *file = g_malloc(sizeof *file + size);

    memcpy(file->path, path, size);
    if (!digest_file(path, &file->digest))
        return;
    LOCKED(&instance->lock);
    if (instance->code_files->len < MOST_FILES)
        g_ptr_array_add(instance->code_files, g_steal_pointer(&file));
}

bool code_files_changed(struct instance *instance)
{
    LOCKED(&instance->lock);

    for (guint i = 0; i < instance->code_files->len; i++) {
        const struct code_file *file = instance->code_files->pdata[i];
        uint64_t digest;

        if (digest_file(file->path, &digest) && digest != file->digest)
            return true;
    }
    return false;
}
