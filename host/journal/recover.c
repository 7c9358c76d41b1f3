/* Opens a journal on disk, and finds where it ends. */
#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "journal/internal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define FORMAT_PREFIX "signalbus journal, format "

enum {
    FORMAT_VERSION = 2 /* A journal of format 2 may still hold records of version 1. */
};

static bool write_identity(const char *path, uint64_t identity, GError **error)
{
    g_autofree char *text =
        g_strdup_printf(FORMAT_PREFIX "%d\n%016" PRIx64 "\n", FORMAT_VERSION, identity);

    return g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

static bool read_identity(const char *folder, uint64_t *identity, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "identity", NULL);
    g_autofree char *text = NULL;
    char *rest = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS) && !write_identity(path, hash_random(), error))
        return false;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    if (!g_str_has_prefix(text, FORMAT_PREFIX))
        return error_set(error,
                         "%s is damaged; delete it, and each plugin will start at the "
                         "oldest event that is kept",
                         path);
    uint64_t version = g_ascii_strtoull(text + strlen(FORMAT_PREFIX), &rest, 10);
    if (version < 1 || version > FORMAT_VERSION)
        return error_set(error,
                         "%s has format %" PRIu64 ", and this signalbus reads format %d; "
                         "use the release that wrote it, or a later one",
                         path, version, FORMAT_VERSION);
    *identity = g_ascii_strtoull(rest, NULL, 16);
    /* Before the first new record, which an earlier release would skip as damaged. */
    return version == FORMAT_VERSION || write_identity(path, *identity, error);
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static GArray *list_segments(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);

    if (!listing)
        return NULL;
    GArray *segments = g_array_new(false, false, sizeof(uint64_t));
    for (const char *name; (name = g_dir_read_name(listing));) {
        char expected[SEGMENT_NAME_SIZE];
        uint64_t segment = g_ascii_strtoull(name, NULL, 16);

        store_segment_name(expected, segment);
        if (g_str_equal(name, expected) && segment < UINT32_MAX)
            g_array_append_val(segments, segment);
    }
    g_array_sort(segments, compare_numbers);
    return segments;
}

/* Looks for the last sound batch, from the newest segment back. */
static bool find_end(struct journal *journal, const GArray *segments, GError **error)
{
    uint64_t limit = journal->next_segment * DISK_SEGMENT;
    struct reader reader;
    bool found = false;

    journal->written.offset = journal->last_batch = journal->first_segment * DISK_SEGMENT;
    journal_reader_init(journal, &reader);
    for (guint i = segments->len; i-- > 0 && !found && !reader.error;) {
        uint64_t start = g_array_index(segments, uint64_t, i) * DISK_SEGMENT;
        uint64_t reach = MIN(limit, start + DISK_SEGMENT + BATCH_MAX_SIZE);
        const struct batch *batch;

        for (; (batch = reader_next(&reader, start, reach, BATCH_WITH_MEMOS)); found = true) {
            journal->last_batch = batch->position;
            journal->written = batch_end(batch);
            start = journal->written.offset;
        }
    }
    errno = reader.error;
    bool ok = !reader.error || error_set_errno(error, "cannot read the journal");
    reader_clear(&reader);
    return ok;
}

static bool recover(struct journal *journal, const char *folder, GError **error)
{
    g_autoptr(GArray) segments = list_segments(folder, error);

    if (!segments || segments->len == 0)
        return segments != NULL;
    journal->first_segment = g_array_index(segments, uint64_t, 0);
    journal->next_segment = g_array_index(segments, uint64_t, segments->len - 1) + 1;
    if (!find_end(journal, segments, error))
        return false;
    disk_cut_back(journal, journal->written.offset);
    /* What a killed host wrote last may be in the page cache alone. */
    if (journal->written.offset > journal->first_segment * DISK_SEGMENT)
        store_locate(&journal->store, journal->written.offset - 1);
    journal_sync(journal, journal->written.offset);
    return true;
}

struct journal *journal_open_folder(const char *folder, struct journal_limits limits,
                                    GError **error)
{
    uint64_t identity = 0;
    AUTO_FD fd = -1;

    if (!io_make_folder(folder) || (fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        error_set_errno(error, "cannot make %s", folder);
        return NULL;
    }
    if (!read_identity(folder, &identity, error))
        return NULL;
    struct journal *journal = journal_new(STORE_FOLDER, fd, identity);
    fd = -1;
    if (!journal) {
        error_set_errno(error, "cannot open %s", folder);
        return NULL;
    }
    journal_set_limits(journal, limits);
    disk_time_ms(journal);
    sessions_remember(journal);
    if (!recover(journal, folder, error))
        g_clear_pointer(&journal, journal_close);
    return journal;
}
