#include "journal/store.h"

#include "base/io.h"
#include "common/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct store store_of_journal(const struct journal_shared *shared, int fd, int open_flags)
{
    return (struct store){shared->kind, fd, shared, open_flags, .segment_fd = -1};
}

struct store store_of_file(int fd)
{
    return (struct store){STORE_FILE, fd, .segment_fd = -1};
}

void store_close(struct store *store)
{
    io_close(&store->segment_fd);
}

void store_segment_name(char name[SEGMENT_NAME_SIZE], uint64_t segment)
{
    g_snprintf(name, SEGMENT_NAME_SIZE, "%016" PRIx64 ".seg", segment);
}

static int open_segment(struct store *store, uint64_t segment)
{
    char name[SEGMENT_NAME_SIZE];

    if (store->segment_fd < 0 || store->segment != segment) {
        io_close(&store->segment_fd);
        store_segment_name(name, segment);
        store->segment = segment;
        store->segment_fd = openat(store->fd, name, store->open_flags | O_CLOEXEC, 0600);
    }
    return store->segment_fd;
}

struct extent store_locate(struct store *store, uint64_t position)
{
    if (store->kind == STORE_FILE)
        return (struct extent){store->fd, position, SIZE_MAX};

    uint64_t size = store->kind == STORE_FOLDER ? DISK_SEGMENT : MEMORY_SEGMENT;
    uint64_t segment = position / size;
    uint64_t within = position % size;
    if (store->kind == STORE_FOLDER)
        return (struct extent){open_segment(store, segment), within, size - within};
    uint64_t slot = store->shared->slots[segment % MEMORY_SLOTS];
    return (struct extent){store->fd, slot * size + within, size - within};
}

bool store_read(struct store *store, char *data, size_t len, uint64_t position)
{
    for (size_t done = 0; done < len;) {
        struct extent extent = store_locate(store, position + done);
        size_t wanted = MIN(len - done, extent.room);
        ssize_t count =
            extent.fd < 0 ? -1 : pread(extent.fd, data + done, wanted, (off_t)extent.offset);

        if (count < 0 && errno != ENOENT)
            return false;
        if (count <= 0)
            memset(data + done, 0, wanted);
        done += count > 0 ? (size_t)count : wanted;
    }
    return true;
}
