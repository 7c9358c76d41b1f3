#include "follow/statefile.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "follow/entries.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MAGIC_1 "SBfollow1\n"
#define MAGIC_2 "SBfollow2\n"

enum {
    MAGIC_LEN = sizeof MAGIC_2 - 1,
    LEAST_GROWTH = 256 << 10,
    MOST_ABSENT = 100000 /* Contents that are remembered though no file has them. */
};

struct batch_head {
    uint32_t len;
    uint32_t crc;
};

static void add_batch(GString *out, struct knowledge *known, bool everything)
{
    g_autoptr(GVariant) entries = entries_pack(known, everything);
    size_t len = g_variant_get_size(entries);
    const char *data = g_variant_get_data(entries);
    struct batch_head head = {(uint32_t)len, hash_crc(0, data, len)};

    g_string_append_len(out, (const char *)&head, sizeof head);
    g_string_append_len(out, data, (gssize)len);
}

static void trim(struct knowledge *known)
{
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    struct followed *file;

    FOR_EACH_FOLLOWED (file, known->files.by_id)
        g_hash_table_add(held, file->content);
    catalog_trim(&known->catalog, held, MOST_ABSENT);
}

static bool write_anew(struct statefile *statefile, struct knowledge *known, GError **error)
{
    g_autoptr(GString) out = g_string_new(MAGIC_2);
    g_autofree char *folder = g_path_get_dirname(statefile->path);
    g_autofree char *draft = g_strconcat(statefile->path, ".new", NULL);
    AUTO_FD fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    trim(known);
    add_batch(out, known, true);
    statefile->size = 0;
    if (fd < 0 || !io_write(fd, out->str, out->len) || fdatasync(fd) != 0 ||
        rename(draft, statefile->path) != 0 || !io_sync_folder(folder)) {
        error_set_errno(error, "cannot write %s", statefile->path);
        unlink(draft);
        return false;
    }
    statefile->size = statefile->first_size = out->len;
    return true;
}

static bool append(struct statefile *statefile, struct knowledge *known)
{
    g_autoptr(GString) out = g_string_new(NULL);
    AUTO_FD fd = open(statefile->path, O_WRONLY | O_CLOEXEC);

    add_batch(out, known, false);
    if (fd < 0 || !io_write_at(fd, out->str, out->len, statefile->size) || fdatasync(fd) != 0)
        return false;
    statefile->size += out->len;
    return true;
}

static void note_saved(struct knowledge *known)
{
    g_hash_table_remove_all(known->catalog.unsaved);
    g_hash_table_remove_all(known->files.unsaved);
    known->outputs.is_unsaved = known->settings_are_unsaved = false;
}

bool statefile_is_behind(const struct knowledge *known)
{
    return g_hash_table_size(known->catalog.unsaved) > 0 ||
           g_hash_table_size(known->files.unsaved) > 0 || known->outputs.is_unsaved ||
           known->settings_are_unsaved;
}

bool statefile_save(struct statefile *statefile, struct knowledge *known, GError **error)
{
    bool may_append =
        statefile->size > 0 && statefile->size < 2 * statefile->first_size + LEAST_GROWTH;

    if (!(may_append && append(statefile, known)) && !write_anew(statefile, known, error))
        return false;
    note_saved(known);
    return true;
}

/* Whether a batch that is not sound can be one that a crash has cut short. */
static bool is_torn(struct batch_head head, size_t left)
{
    return head.len == 0 || head.len >= left;
}

static bool load_batches(struct statefile *statefile, struct knowledge *known, sb_str file)
{
    struct batch_head head;
    size_t at = MAGIC_LEN;

    while (file.len - at >= sizeof head) {
        const char *data = file.ptr + at + sizeof head;
        size_t left = file.len - at - sizeof head;

        memcpy(&head, file.ptr + at, sizeof head);
        if (head.len == 0 || head.len > left || hash_crc(0, data, head.len) != head.crc)
            return statefile->first_size > 0 && is_torn(head, left);
        g_autoptr(GBytes) entries = g_bytes_new(data, head.len);
        entries_unpack(known, entries);
        at += sizeof head + head.len;
        if (statefile->first_size == 0)
            statefile->first_size = at;
    }
    if (at == file.len)
        statefile->size = at;
    return statefile->first_size > 0;
}

bool statefile_load(struct statefile *statefile, struct knowledge *known, GError **error)
{
    g_autofree char *text = NULL;
    struct stat info;
    size_t len;

    if (stat(statefile->path, &info) != 0 && errno == ENOENT)
        return true;
    if (!g_file_get_contents(statefile->path, &text, &len, error))
        return false;
    if (g_str_has_prefix(text, MAGIC_2) && load_batches(statefile, known, (sb_str){text, len})) {
        note_saved(known);
    } else if (g_str_has_prefix(text, MAGIC_1) && entries_parse_old(known, text + MAGIC_LEN)) {
        known->migrated_ns = file_modified_ns(&info);
        known->settings_are_unsaved = true;
    } else {
        return error_set(error,
                         "%s is damaged or from a later release; delete it, and followed "
                         "files will be read from their start",
                         statefile->path);
    }
    entries_link(known);
    return true;
}
