#include "follow/knowledge.h"

static void clear_pattern(void *pattern)
{
    g_free(((struct pattern *)pattern)->text);
}

static GArray *new_patterns(void)
{
    GArray *patterns = g_array_new(false, false, sizeof(struct pattern));

    g_array_set_clear_func(patterns, clear_pattern);
    return patterns;
}

static char *with_slash(const char *folder)
{
    g_autofree char *plain = g_canonicalize_filename(folder, NULL);

    return g_strconcat(plain, "/", NULL);
}

void knowledge_init(struct knowledge *known, const char *state_dir, struct quota *descriptors)
{
    *known = (struct knowledge){.patterns = new_patterns(), .state_dir = with_slash(state_dir)};
    catalog_init(&known->catalog);
    files_init(&known->files, descriptors);
    outputs_init(&known->outputs);
}

void knowledge_clear(struct knowledge *known)
{
    catalog_clear(&known->catalog);
    files_clear(&known->files);
    outputs_clear(&known->outputs);
    g_array_unref(known->patterns);
    g_free(known->state_dir);
}

struct content *knowledge_content_before(const struct knowledge *known, const char *path)
{
    const struct predecessor *left = g_hash_table_lookup(known->files.predecessors, path);

    return left ? g_hash_table_lookup(known->catalog.by_seed, &left->seed) : NULL;
}

struct move {
    char *from;
    char *to;
};

/* Takes from both the folders that they end with alike. */
static void find_roots(struct move move)
{
    size_t from_len = strlen(move.from);
    size_t to_len = strlen(move.to);

    while (from_len > 0 && to_len > 0 && move.from[from_len - 1] == move.to[to_len - 1]) {
        if (move.from[from_len - 1] == '/')
            move.from[from_len] = move.to[to_len] = '\0';
        from_len--;
        to_len--;
    }
}

/* NULL if it is not below the root that moved. */
static char *moved_path(struct move move, const char *path)
{
    return g_str_has_prefix(path, move.from) ? g_strconcat(move.to, path + strlen(move.from), NULL)
                                             : NULL;
}

static bool move_patterns(GArray *saved, struct move move, char **patterns)
{
    bool has_moved = false;

    for (guint i = 0; i < saved->len; i++) {
        char **text = &g_array_index(saved, struct pattern, i).text;
        g_autofree char *moved = moved_path(move, *text);

        if (moved && g_strv_contains((const char *const *)patterns, moved)) {
            g_free(*text);
            *text = g_steal_pointer(&moved);
            has_moved = true;
        }
    }
    return has_moved;
}

static void move_files(struct files *files, struct move move)
{
    struct followed *file;

    FOR_EACH_FOLLOWED (file, files->by_id) {
        g_autofree char *moved = moved_path(move, file->path);

        if (moved)
            files_place(files, file->id, moved);
    }
    g_hash_table_remove_all(files->vacated);
}

void knowledge_relocate(struct knowledge *known, const char *state_dir, char **patterns)
{
    g_autofree char *from = g_steal_pointer(&known->state_dir);
    g_autofree char *to = with_slash(state_dir);
    struct move move = {from, to};

    known->state_dir = g_strdup(to);
    if (g_str_equal(from, to))
        return;
    known->settings_are_unsaved = true;
    find_roots(move);
    if (move_patterns(known->patterns, move, patterns))
        move_files(&known->files, move);
}

static const struct pattern *find_pattern(const GArray *patterns, const char *text)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (g_str_equal(g_array_index(patterns, struct pattern, i).text, text))
            return &g_array_index(patterns, struct pattern, i);
    }
    return NULL;
}

bool knowledge_set_patterns(struct knowledge *known, char **patterns, int64_t now_ns)
{
    g_autoptr(GArray) old = known->patterns;
    guint kept = 0;

    known->patterns = new_patterns();
    for (char **text = patterns; *text; text++) {
        const struct pattern *before = find_pattern(old, *text);

        if (find_pattern(known->patterns, *text))
            continue;
        /* The clock may have been set back. */
        struct pattern pattern = {g_strdup(*text), before ? MIN(before->since_ns, now_ns) : now_ns};
        g_array_append_val(known->patterns, pattern);
        kept += before != NULL;
    }
    known->settings_are_unsaved |= kept < old->len || kept < known->patterns->len;
    return kept < old->len;
}
