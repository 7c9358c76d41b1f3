/* Segments as files: adding, reusing and dropping them. */
#include "base/io.h"
#include "base/log.h"
#include "common/clock.h"
#include "journal/internal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESERVE_NAME "reserve"

enum {
    RESERVE_SIZE = 256 << 10,
    SPARE_BYTES = 8 * DISK_SEGMENT,
    SPARE_LIFE_MS = 1000
};

void disk_sync(int segment_fd)
{
    if (fdatasync(segment_fd) == 0)
        return;
    log_error("cannot sync the journal: %s; stopping, so that a restart recovers it",
              g_strerror(errno));
    _exit(1);
}

static bool first_is_delivered(const struct journal *journal)
{
    uint64_t end = (journal->first_segment + 1) * DISK_SEGMENT;

    return end <= MIN(journal_oldest_held(journal), journal->last_batch);
}

static bool first_has_expired(struct journal *journal, const char *name, uint64_t spare)
{
    uint64_t start = journal->first_segment * DISK_SEGMENT;
    struct stat info;

    if (start + DISK_SEGMENT > journal->keep_from)
        return false;
    return journal_oldest_held(journal) - start > journal->limits.retain_size + spare ||
           journal->written.offset - start > journal->limits.cap ||
           fstatat(journal->store.fd, name, &info, 0) != 0 ||
           disk_time_ms(journal) - info.st_mtime * 1000 >= journal->limits.retain_ms;
}

void disk_trim(struct journal *journal, bool all_delivered)
{
    char name[SEGMENT_NAME_SIZE];
    /* While segments are filling fast, a few expired ones are about to be reused. */
    uint64_t spare = clock_ms() - journal->segment_added_ms < SPARE_LIFE_MS ? SPARE_BYTES : 0;

    for (; first_is_delivered(journal); journal->first_segment++) {
        store_segment_name(name, journal->first_segment);
        if (!all_delivered && !first_has_expired(journal, name, spare))
            break;
        unlinkat(journal->store.fd, name, 0);
    }
}

/* Writing over a file's own blocks syncs faster than growing a new one. */
static void reuse_first_segment(struct journal *journal)
{
    char old_name[SEGMENT_NAME_SIZE];
    char new_name[SEGMENT_NAME_SIZE];

    store_segment_name(old_name, journal->first_segment);
    store_segment_name(new_name, journal->next_segment);
    if (first_is_delivered(journal) && first_has_expired(journal, old_name, 0) &&
        renameat(journal->store.fd, old_name, journal->store.fd, new_name) == 0)
        journal->first_segment++;
}

bool disk_add_segment(struct journal *journal)
{
    if (journal->store.segment_fd >= 0)
        disk_sync(journal->store.segment_fd);
    reuse_first_segment(journal);
    pages_uncache(&journal->pages, journal->store.fd, journal->first_segment,
                  journal_oldest_held(journal) / DISK_SEGMENT);
    if (store_locate(&journal->store, journal->next_segment * DISK_SEGMENT).fd < 0)
        return false;
    journal->pages.is_reused = lseek(journal->store.segment_fd, 0, SEEK_END) > 0;
    journal->next_segment++;
    journal->segment_added_ms = clock_ms();
    return fsync(journal->store.fd) == 0;
}

void disk_cut_back(struct journal *journal, uint64_t end)
{
    int cause = errno;
    uint64_t segments_used = (end + DISK_SEGMENT - 1) / DISK_SEGMENT;
    char name[SEGMENT_NAME_SIZE];

    journal->pages.padded_end = end;
    journal->pages.is_reused = false;
    if (journal->store.segment >= segments_used)
        store_close(&journal->store);
    while (journal->next_segment > segments_used) {
        store_segment_name(name, --journal->next_segment);
        unlinkat(journal->store.fd, name, 0);
    }
    if (end % DISK_SEGMENT) {
        struct extent last = store_locate(&journal->store, end);

        if (last.fd < 0 || ftruncate(last.fd, (off_t)last.offset) != 0)
            log_error("cannot cut the journal back to its last whole batch: %s", g_strerror(errno));
    }
    errno = cause;
}

bool disk_make_reserve(struct journal *journal)
{
    if (journal->has_reserve)
        return true;
    AUTO_FD fd = openat(journal->store.fd, RESERVE_NAME, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, RESERVE_SIZE);

    /* A failed fallocate may keep what it got. */
    if (cause)
        disk_spend_reserve(journal);
    journal->has_reserve = cause != ENOSPC && cause != EDQUOT;
    errno = cause;
    return journal->has_reserve;
}

void disk_spend_reserve(struct journal *journal)
{
    unlinkat(journal->store.fd, RESERVE_NAME, 0);
    journal->has_reserve = false;
}
