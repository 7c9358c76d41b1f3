#include "follow/entries.h"

/* Offset, lines, sum. */
#define POINT "(ttt)"
/* Seed, serial, home, end, checkpoints; the position's offset, lines, whether in an array,
 * and format state; the inode and the sample of version 1; the ending's lines and times. */
#define CONTENT "(ttay" POINT "a" POINT "ttbaytuatat)"
#define CONTENT_FORMAT "(tt^ay" POINT "@a" POINT "ttb@aytu@at@at)"
/* Device, inode, path, role, size, time, seed, held, sample, whether presumed, and whether
 * doubtful. With ROLE_NONE, the file was dropped. */
#define FILE_ENTRY "(ttayutxt" POINT "ubb)"
#define FILE_FORMAT "(tt^ayutxt" POINT "ubb)"
/* State folder, time of migration, patterns with their times, first lines of outputs. */
#define SETTINGS "(ayxa(ayx)at)"
#define BATCH "(a" CONTENT "a" FILE_ENTRY "m" SETTINGS ")"
/* Path, inode, seed, offset, lines, sample, and whether in an array. */
#define OLD_ENTRY "(ayttttub)"
#define OLD_FORMAT "(^ayttttub)"

static GVariant *pack_array(const char *type, const GArray *array)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE(type), array->data, array->len,
                                     g_array_get_element_size((GArray *)array));
}

static GArray *unpack_array(GVariant *packed, size_t element_size)
{
    size_t count;
    const void *elements = g_variant_get_fixed_array(packed, &count, element_size);

    return g_array_append_vals(g_array_new(false, false, element_size), elements, count);
}

static GBytes *state_to_store(const struct position *at)
{
    if (at->is_private)
        return g_bytes_new_static(FORMAT_STATE_WITHHELD, strlen(FORMAT_STATE_WITHHELD));
    return at->format_state ? g_bytes_ref(at->format_state) : g_bytes_new("", 0);
}

static void pack_content(void *key, void *value, void *builder)
{
    const struct content *content = value;
    const struct position *at = &content->synced;
    g_autoptr(GBytes) state = state_to_store(at);

    g_variant_builder_add(
        builder, CONTENT_FORMAT, content->seed, content->serial, content->home, content->end.offset,
        content->end.lines, content->end.sum, pack_array(POINT, content->checkpoints), at->offset,
        at->lines, at->in_array, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, state, true),
        content->old_inode, content->old_sample,
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, content->ending.lines,
                                  content->ending.count, sizeof(uint64_t)),
        g_variant_new_fixed_array(G_VARIANT_TYPE_UINT64, content->ending.times,
                                  content->ending.count, sizeof(uint64_t)));
}

static void unpack_ending(struct ending *ending, GVariant *packed_lines, GVariant *packed_times)
{
    g_autoptr(GArray) lines = unpack_array(packed_lines, sizeof(uint64_t));
    g_autoptr(GArray) times = unpack_array(packed_times, sizeof(uint64_t));

    ending->count = MIN(MIN(lines->len, times->len), ENDING_LINES);
    for (size_t i = 0; i < ending->count; i++) {
        ending->lines[i] = g_array_index(lines, uint64_t, i);
        ending->times[i] = g_array_index(times, uint64_t, i);
    }
}

static void unpack_content(struct catalog *catalog, GVariant *entry)
{
    g_autoptr(GVariant) checkpoints = NULL;
    g_autoptr(GVariant) state = NULL;
    g_autoptr(GVariant) lines = NULL;
    g_autoptr(GVariant) times = NULL;
    struct position at = {0};
    struct point end;
    gboolean in_array;
    uint64_t seed;

    g_variant_get_child(entry, 0, "t", &seed);
    struct content *content = catalog_get(catalog, seed);
    g_free(content->home);
    g_variant_get(entry, CONTENT_FORMAT, NULL, &content->serial, &content->home, &end.offset,
                  &end.lines, &end.sum, &checkpoints, &at.offset, &at.lines, &in_array, &state,
                  &content->old_inode, &content->old_sample, &lines, &times);
    unpack_ending(&content->ending, lines, times);
    size_t state_size = g_variant_get_size(state);
    g_autoptr(GBytes) bytes =
        state_size ? g_bytes_new(g_variant_get_data(state), state_size) : NULL;
    at.in_array = in_array;
    at.format_state = bytes;
    position_assign(&content->synced, &at);
    catalog_set_end(catalog, content, end, unpack_array(checkpoints, sizeof(struct point)));
}

static GVariant *pack_file(const struct files *files, const struct file_id *id)
{
    const struct followed dropped = {.path = ""};
    const struct followed *file = g_hash_table_lookup(files->by_id, id);

    if (!file)
        file = &dropped;
    return g_variant_new(FILE_FORMAT, id->device, id->inode, file->path, file->role, file->size,
                         file->modified_ns, file->content ? file->content->seed : 0,
                         file->held.offset, file->held.lines, file->held.sum, file->sample,
                         file->is_presumed, file->is_doubtful);
}

static void unpack_file(struct knowledge *known, GVariant *entry)
{
    g_autofree char *path = NULL;
    struct followed saved;
    gboolean is_presumed, is_doubtful;
    uint64_t seed;
    uint32_t role;

    g_variant_get(entry, FILE_FORMAT, &saved.id.device, &saved.id.inode, &path, &role, &saved.size,
                  &saved.modified_ns, &seed, &saved.held.offset, &saved.held.lines, &saved.held.sum,
                  &saved.sample, &is_presumed, &is_doubtful);
    struct followed *file = files_place(&known->files, saved.id, path);

    file->role = role;
    file->size = saved.size;
    file->modified_ns = saved.modified_ns;
    file->content = g_hash_table_lookup(known->catalog.by_seed, &seed);
    file->held = saved.held;
    file->sample = saved.sample;
    file->is_presumed = is_presumed;
    file->is_doubtful = is_doubtful;
    if (role == ROLE_NONE)
        files_drop(&known->files, file);
}

static GVariant *pack_settings(const struct knowledge *known)
{
    GVariantBuilder patterns = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayx)"));

    for (guint i = 0; i < known->patterns->len; i++) {
        const struct pattern *pattern = &g_array_index(known->patterns, struct pattern, i);

        g_variant_builder_add(&patterns, "(^ayx)", pattern->text, pattern->since_ns);
    }
    return g_variant_new("(^ayxa(ayx)@at)", known->state_dir, known->migrated_ns, &patterns,
                         pack_array("t", known->outputs.first_lines));
}

static void unpack_settings(struct knowledge *known, GVariant *settings)
{
    g_autoptr(GVariantIter) patterns = NULL;
    g_autoptr(GVariant) first_lines = NULL;
    struct pattern pattern;

    g_free(known->state_dir);
    g_variant_get(settings, "(^ayxa(ayx)@at)", &known->state_dir, &known->migrated_ns, &patterns,
                  &first_lines);
    g_array_set_size(known->patterns, 0);
    while (g_variant_iter_next(patterns, "(^ayx)", &pattern.text, &pattern.since_ns))
        g_array_append_val(known->patterns, pattern);
    g_array_unref(known->outputs.first_lines);
    known->outputs.first_lines = unpack_array(first_lines, sizeof(uint64_t));
}

GVariant *entries_pack(const struct knowledge *known, bool everything)
{
    GVariantBuilder contents = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" CONTENT));
    GVariantBuilder files = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" FILE_ENTRY));
    bool with_settings = everything || known->settings_are_unsaved || known->outputs.is_unsaved;
    GHashTableIter ids;

    g_hash_table_foreach(everything ? known->catalog.by_seed : known->catalog.unsaved, pack_content,
                         &contents);
    g_hash_table_iter_init(&ids, everything ? known->files.by_id : known->files.unsaved);
    for (void *id; g_hash_table_iter_next(&ids, &id, NULL);)
        g_variant_builder_add_value(&files, pack_file(&known->files, id));
    return g_variant_ref_sink(g_variant_new("(a" CONTENT "a" FILE_ENTRY "m@" SETTINGS ")",
                                            &contents, &files,
                                            with_settings ? pack_settings(known) : NULL));
}

void entries_unpack(struct knowledge *known, GBytes *packed)
{
    g_autoptr(GVariant) batch =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(BATCH), packed, false));
    g_autoptr(GVariantIter) contents = NULL;
    g_autoptr(GVariantIter) files = NULL;
    g_autoptr(GVariant) settings = NULL;
    GVariant *entry;

    g_variant_get(batch, "(a" CONTENT "a" FILE_ENTRY "m@" SETTINGS ")", &contents, &files,
                  &settings);
    while (g_variant_iter_loop(contents, "@" CONTENT, &entry))
        unpack_content(&known->catalog, entry);
    while (g_variant_iter_loop(files, "@" FILE_ENTRY, &entry))
        unpack_file(known, entry);
    if (settings)
        unpack_settings(known, settings);
}

bool entries_parse_old(struct knowledge *known, const char *text)
{
    g_autoptr(GVariant) all =
        g_variant_parse(G_VARIANT_TYPE("a" OLD_ENTRY), text, NULL, NULL, NULL);

    for (size_t i = 0; all && i < g_variant_n_children(all); i++) {
        struct content old = {0};
        gboolean in_array;

        g_variant_get_child(all, i, OLD_FORMAT, &old.home, &old.old_inode, &old.seed,
                            &old.synced.offset, &old.synced.lines, &old.old_sample, &in_array);
        struct content *content = catalog_get(&known->catalog, old.seed);
        g_free(content->home);
        content->home = old.home;
        content->synced = (struct position){old.synced.offset, old.synced.lines, in_array};
        content->old_inode = old.old_inode;
        content->old_sample = old.old_sample;
    }
    return all != NULL;
}

static void link_content(void *seed, void *value, void *data)
{
    struct content *content = value;
    struct knowledge *known = data;

    position_assign(&content->appended, &content->synced);
    known->catalog.serial = MAX(known->catalog.serial, content->serial);
    if (content->end.offset > 0)
        return;
    g_ptr_array_add(known->catalog.unsurveyed, content);
    g_hash_table_add(known->files.vacated, g_strdup(content->home));
}

void entries_link(struct knowledge *known)
{
    struct followed *file;

    g_hash_table_remove_all(known->files.vacated);
    g_hash_table_foreach(known->catalog.by_seed, link_content, known);
    FOR_EACH_FOLLOWED (file, known->files.by_id) {
        struct content *content = file->content;

        if (content && point_equal(file->held, content->end) &&
            (!content->holder || content->holder->role < file->role))
            content->holder = file;
    }
}
