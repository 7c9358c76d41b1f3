#include "stage/idlog.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "common/clock.h"

#include <fcntl.h>
#include <unistd.h>

#define MAGIC "SBid"

enum {
    FORMAT_VERSION = 1,
    BLOCK_KEYS = 4096,
    PREFETCH_AHEAD = 16
};

struct block {
    struct block_head {
        char magic[4];
        uint32_t version;
        uint32_t crc; /* Of all that follows, up to the last key. */
        uint32_t count;
        uint64_t turn; /* Grows each time the files swap. */
        uint64_t journal;
        uint64_t covered;
        int64_t time_ns;
    } head;
    sb_key keys[BLOCK_KEYS];
};

struct idlog {
    int fds[2];
    uint64_t window;
    uint64_t journal;
    uint64_t covered;
    uint64_t turn; /* Its last bit picks the file to append to. */
    uint64_t size;
    uint64_t count;
    struct block block;
};

static size_t block_size(const struct block *block)
{
    return sizeof block->head + block->head.count * sizeof(sb_key);
}

static uint32_t checksum(const struct block *block)
{
    size_t covered = offsetof(struct block_head, count);

    return hash_crc(0, (const char *)block + covered, block_size(block) - covered);
}

static bool read_block(struct block *block, int fd, uint64_t offset)
{
    return io_read_at(fd, &block->head, sizeof block->head, offset) &&
           block->head.count <= BLOCK_KEYS && io_read_at(fd, block, block_size(block), offset) &&
           block->head.crc == checksum(block);
}

/* Reads up to the first block that is torn, or left over from an earlier turn. */
static void load_turn(struct idlog *log, uint64_t turn, struct seen *seen)
{
    const struct block *block = &log->block;

    log->turn = turn;
    log->size = log->count = 0;
    while (read_block(&log->block, log->fds[turn % 2], log->size) && block->head.turn == turn) {
        for (uint32_t i = 0; i < block->head.count; i++) {
            seen_prefetch(seen, block->keys[MIN(i + PREFETCH_AHEAD, block->head.count - 1)]);
            seen_add(seen, block->keys[i], block->head.time_ns);
        }
        log->covered = block->head.journal == log->journal ? block->head.covered : 0;
        log->size += block_size(block);
        log->count += block->head.count;
    }
}

static bool open_file(struct idlog *log, const char *folder, const char *name, int index,
                      GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s.%d", folder, name, index);
    const struct block_head *head = &log->block.head;

    log->fds[index] = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (log->fds[index] < 0)
        return error_set_errno(error, "cannot open %s", path);
    log->block.head = (struct block_head){0};
    if (read_block(&log->block, log->fds[index], 0))
        log->turn = MAX(log->turn, head->turn);
    if (memcmp(head->magic, MAGIC, sizeof head->magic) == 0 && head->version > FORMAT_VERSION)
        return error_set(error, "%s has format %u, and this signalbus reads format %d", path,
                         head->version, FORMAT_VERSION);
    return true;
}

struct idlog *idlog_open(const char *folder, const char *name, uint64_t window,
                         uint64_t journal_identity, struct seen *seen, uint64_t *covered,
                         GError **error)
{
    struct idlog *log = g_new(struct idlog, 1);

    *log = (struct idlog){{-1, -1}, window, journal_identity};
    if (!open_file(log, folder, name, 0, error) || !open_file(log, folder, name, 1, error)) {
        idlog_close(log);
        return NULL;
    }
    io_sync_folder(folder);
    uint64_t latest = log->turn;
    if (latest > 0)
        load_turn(log, latest - 1, seen);
    load_turn(log, latest, seen);
    *covered = log->covered;
    return log;
}

void idlog_close(struct idlog *log)
{
    if (!log)
        return;
    io_close(&log->fds[0]);
    io_close(&log->fds[1]);
    g_free(log);
}

bool idlog_append(struct idlog *log, const GArray *keys, uint64_t covered, GError **error)
{
    struct block *block = &log->block;
    guint done = 0;

    if (log->count >= log->window && keys->len > 0) {
        log->turn++;
        log->size = log->count = 0;
    }
    int fd = log->fds[log->turn % 2];
    uint64_t size = log->size;
    do {
        uint32_t count = MIN(keys->len - done, BLOCK_KEYS);
        bool is_last = done + count == keys->len;

        block->head = (struct block_head){
            .magic = MAGIC,
            .version = FORMAT_VERSION,
            .count = count,
            .turn = log->turn,
            .journal = log->journal,
            .covered = is_last ? covered : log->covered,
            .time_ns = clock_wall_ns(),
        };
        if (count)
            memcpy(block->keys, &g_array_index(keys, sb_key, done), count * sizeof(sb_key));
        block->head.crc = checksum(block);
        if (!io_write_at(fd, block, block_size(block), size) || (is_last && fdatasync(fd) != 0))
            return error_set_errno(error, "cannot save the latest ids");
        size += block_size(block);
        done += count;
    } while (done < keys->len);
    log->size = size;
    log->count += keys->len;
    log->covered = covered;
    return true;
}
