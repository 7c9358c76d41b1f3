#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/lock.h"
#include "journal/internal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

/* A second descriptor through which a wayward plugin can do no harm. */
static int reopen_read_only(int fd)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    return open(path, O_RDONLY | O_CLOEXEC);
}

struct journal *journal_new(enum store_kind kind, int store_fd, uint64_t identity)
{
    AUTO_FD shared_fd = -1;
    struct journal_shared *shared = io_shared_new("journal-head", sizeof *shared, &shared_fd);

    if (!shared) {
        io_close(&store_fd);
        return NULL;
    }
    struct journal *journal = g_new(struct journal, 1);
    shared->identity = identity;
    shared->kind = kind;
    *journal = (struct journal){
        .access = {shared, reopen_read_only(shared_fd), reopen_read_only(store_fd)},
        .sessions = {hash_random()},
        .subscribers_lock = PTHREAD_MUTEX_INITIALIZER,
        .subscribers = g_ptr_array_new(),
        .labels = g_array_new(false, false, sizeof(sb_label)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .synced_changed = PTHREAD_COND_INITIALIZER,
        .holds_changed = PTHREAD_COND_INITIALIZER,
        .limits = {.cap = UINT64_MAX},
        .store = store_of_journal(shared, store_fd, O_RDWR | O_CREAT),
        .written = {0, 1},
        .synced = {0, 1},
        .keep_from = UINT64_MAX,
        .holds = g_ptr_array_new(),
        .free_slots = g_array_new(false, false, sizeof(uint32_t)),
    };
    subscribers_set_stride(journal);
    return journal;
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    store_close(&journal->store);
    io_close(&journal->store.fd);
    io_close(&journal->access.shared_fd);
    io_close(&journal->access.store_fd);
    munmap(journal->access.shared, sizeof *journal->access.shared);
    g_ptr_array_unref(journal->holds);
    g_ptr_array_unref(journal->subscribers);
    g_array_unref(journal->labels);
    g_array_unref(journal->free_slots);
    g_free(journal);
}

static bool on_disk(const struct journal *journal)
{
    return journal->store.kind == STORE_FOLDER;
}

static uint64_t segment_size(const struct journal *journal)
{
    return on_disk(journal) ? DISK_SEGMENT : MEMORY_SEGMENT;
}

/* Writes as much of a batch as fits its segment, in one call. Returns as write() does. */
static ssize_t write_some(struct journal *journal, const sb_str parts[2], uint64_t position)
{
    if (position / segment_size(journal) == journal->next_segment &&
        !(on_disk(journal) ? disk_add_segment(journal) : memory_add_segment(journal)))
        return -1;
    struct extent extent = store_locate(&journal->store, position);
    size_t len = MIN(parts[0].len + parts[1].len, extent.room);
    size_t first_len = MIN(parts[0].len, len);
    sb_str padding = {0};

    if (extent.fd < 0)
        return -1;
    if (on_disk(journal))
        padding = pages_padding(&journal->pages, position + len, !journal->disk_was_full);
    const struct iovec all[] = {{(void *)parts[0].ptr, first_len},
                                {(void *)parts[1].ptr, len - first_len},
                                {(void *)padding.ptr, padding.len}};
    ssize_t count =
        TEMP_FAILURE_RETRY(pwritev(extent.fd, all, G_N_ELEMENTS(all), (off_t)extent.offset));
    return MIN(count, (ssize_t)len);
}

static bool write_batch(struct journal *journal, const struct batch *batch, const char *records)
{
    sb_str parts[] = {{(const char *)batch, sizeof *batch}, {records, batch->records_size}};

    for (uint64_t position = batch->position; parts[1].len > 0;) {
        ssize_t count = write_some(journal, parts, position);

        if (count < 0)
            return false;
        size_t of_header = MIN((size_t)count, parts[0].len);
        size_t of_records = (size_t)count - of_header;
        parts[0] = (sb_str){parts[0].ptr + of_header, parts[0].len - of_header};
        parts[1] = (sb_str){parts[1].ptr + of_records, parts[1].len - of_records};
        position += (size_t)count;
    }
    return true;
}

static bool write_batches(struct journal *journal, sb_str records)
{
    struct batch batch = {.session = journal->sessions[0], .arrival_ns = clock_wall_ns()};
    struct place end = journal->draft.end;
    const char *last = records.ptr + records.len;

    for (const char *at = records.ptr; at < last; at += batch.records_size) {
        batch.position = end.offset;
        batch.first_seq = end.seq;
        batch_seal(&batch, at, last);
        if (!write_batch(journal, &batch, at)) {
            if (on_disk(journal))
                disk_cut_back(journal, journal->draft.end.offset);
            return false;
        }
        subscribers_note_batch(journal, &batch, at);
        end = batch_end(&batch);
    }
    journal->draft.end = end;
    journal->draft.last_batch = batch.position;
    return true;
}

/* Events that were delivered give way to new ones, and the reserve to emitted ones. */
static bool write_to_disk(struct journal *journal, sb_str records)
{
    bool reserved = journal->draft.reserved;

    if ((reserved || disk_make_reserve(journal)) && write_batches(journal, records))
        return true;
    if (errno != ENOSPC && errno != EDQUOT)
        return false;
    subscribers_note_full_disk(journal);
    disk_trim(journal, true);
    if (reserved)
        disk_spend_reserve(journal);
    return (reserved || disk_make_reserve(journal)) && write_batches(journal, records);
}

void journal_begin(struct journal *journal, bool reserved)
{
    LOCKED(&journal->lock);
    journal->draft = (struct draft){journal->written, journal->last_batch, reserved};
}

bool journal_write(struct journal *journal, sb_str records, GError **error)
{
    if (records.len == 0)
        return true;
    LOCKED(&journal->lock);
    uint64_t undelivered = journal->written.offset - journal_oldest_held(journal);

    if (!journal->draft.reserved && undelivered > journal->limits.cap)
        return error_set(error, "the journal has reached journal_cap");
    if (on_disk(journal) ? write_to_disk(journal, records) : write_batches(journal, records))
        return true;
    return error_set_errno(error, "cannot write the journal");
}

uint64_t journal_keep(struct journal *journal)
{
    LOCKED(&journal->lock);
    journal->written = journal->draft.end;
    journal->last_batch = journal->draft.last_batch;
    return journal->written.offset;
}

void journal_undo(struct journal *journal)
{
    LOCKED(&journal->lock);
    if (on_disk(journal) && journal->draft.end.offset > journal->written.offset)
        disk_cut_back(journal, journal->written.offset);
}

/* Earlier segments were synced as they filled, so only the open one is left. */
static void sync_open_segment(struct journal *journal)
{
    int open_fd = journal->store.segment_fd;
    AUTO_FD copy = fcntl(open_fd, F_DUPFD_CLOEXEC, 0);

    /* A copy lets others append meanwhile, even into the next segment. */
    if (copy >= 0)
        pthread_mutex_unlock(&journal->lock);
    disk_sync(copy >= 0 ? copy : open_fd);
    if (copy >= 0)
        pthread_mutex_lock(&journal->lock);
}

static bool lead_sync(struct journal *journal, uint64_t end, struct place *reached)
{
    LOCKED(&journal->lock);

    end = MIN(end, journal->written.offset);
    while (journal->syncing && journal->synced.offset < end)
        pthread_cond_wait(&journal->synced_changed, &journal->lock);
    if (journal->synced.offset >= end)
        return false;
    *reached = journal->written;
    journal->syncing = true;
    if (journal->store.segment_fd >= 0)
        sync_open_segment(journal);
    journal->syncing = false;
    pages_note_sync(&journal->pages);
    journal->synced = *reached;
    journal->access.shared->head = reached->offset;
    return true;
}

void journal_sync(struct journal *journal, uint64_t end)
{
    struct place reached;

    if (!lead_sync(journal, end, &reached))
        return;
    pthread_cond_broadcast(&journal->synced_changed);
    subscribers_publish(journal, reached);
}

struct place journal_head(struct journal *journal)
{
    LOCKED(&journal->lock);
    return journal->synced;
}

uint64_t journal_tail(struct journal *journal)
{
    LOCKED(&journal->lock);
    return journal->first_segment * segment_size(journal);
}

uint64_t journal_size(struct journal *journal)
{
    uint64_t tail = journal_tail(journal);

    return journal_head(journal).offset - tail;
}

void journal_set_limits(struct journal *journal, struct journal_limits limits)
{
    LOCKED(&journal->lock);
    journal->limits = limits;
    subscribers_set_stride(journal);
}

void journal_tidy(struct journal *journal)
{
    LOCKED(&journal->lock);
    if (!on_disk(journal))
        return;
    disk_time_ms(journal);
    /* Plugins' files may be on this disk, and need room before the journal does. */
    disk_trim(journal, io_free_space(journal->store.fd) < 2 * (uint64_t)DISK_SEGMENT);
}

void journal_make_room(struct journal *journal)
{
    journal_tidy(journal);
    LOCKED(&journal->lock);
    if (on_disk(journal) && io_free_space(journal->store.fd) < DISK_SEGMENT)
        disk_spend_reserve(journal);
}

struct journal_access journal_access(const struct journal *journal)
{
    return journal->access;
}

void journal_reader_init(const struct journal *journal, struct reader *reader)
{
    const struct journal_access *access = &journal->access;

    reader_init(reader, store_of_journal(access->shared, access->store_fd, O_RDONLY));
}
