/* Recovery from a segment of any content, and the reading of what is left. */
#include "base/io.h"
#include "event/write.h"
#include "fuzz.h"
#include "journal/cursor.h"
#include "journal/journal.h"

#include <glib/gstdio.h>
#include <signalbus/text.h>

static bool write_event(struct event *event, void *out)
{
    event_write(g_string_truncate(out, 0), &event->base, 0);
    return true;
}

/* Gives each batch right checksums, which a fuzzer would never find. */
static void reseal(GString *segment)
{
    for (size_t at = 0; at + sizeof(struct batch) < segment->len;) {
        struct batch *batch = (struct batch *)(segment->str + at);
        size_t left = segment->len - at - sizeof *batch;

        batch->position = at;
        batch_seal(batch, batch_records(batch),
                   batch_records(batch) + MIN(batch->records_size, left));
        at = batch_end(batch).offset;
    }
}

static void append_and_read(struct journal *journal)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const uint32_t kinds = BATCH_ALL_KINDS;
    struct place at = {0};
    struct reader reader;
    struct event event;

    event_init(&event, SB_KIND_TOOL_CALL_COMPLETE);
    record_append(text, &event);
    journal_begin(journal, true);
    if (!journal_write(journal, sb_text_view(text), NULL))
        abort();
    uint64_t end = journal_keep(journal);
    journal_reader_init(journal, &reader);
    if (!reader_visit(&reader, &at, end, end, &kinds, write_event, text) || at.offset != end)
        abort();
    reader_clear(&reader);
}

static void read_as_cursor(const uint8_t *data, size_t size)
{
    struct cursor_files files;
    struct cursor cursor = {0};

    if (cursor_files_open(&files, NULL, NULL) && io_write(files.slots[0], data, size))
        cursor_load(&cursor, &files, NULL);
    cursor_clear(&cursor);
    cursor_files_close(&files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *folder = g_mkdtemp(g_strdup("/dev/shm/signalbus-fuzz-XXXXXX"));
    g_autofree char *path = g_build_filename(folder, "0000000000000000.seg", NULL);
    g_autofree char *identity = g_build_filename(folder, "identity", NULL);
    g_autoptr(GString) segment = g_string_new_len((const char *)data, (gssize)size);

    if (size % 4)
        reseal(segment);
    g_file_set_contents(path, segment->str, (gssize)size, NULL);
    struct journal *journal = journal_open_folder(folder, (struct journal_limits){0}, NULL);
    g_assert(journal);
    append_and_read(journal);
    journal_close(journal);
    g_remove(path);
    g_remove(identity);
    g_remove(folder);
    read_as_cursor(data, size);
    return 0;
}
