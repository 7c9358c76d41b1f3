#include "follow/outputs.h"

#include "base/io.h"

#include <fcntl.h>

/* It stays open, so that it can still be read after a rotation. */
struct output {
    struct file_id id;
    int fd;
};

static void free_output(void *data)
{
    struct output *output = data;

    io_close(&output->fd);
    g_free(output);
}

void outputs_init(struct outputs *outputs)
{
    *outputs = (struct outputs){
        .by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_output),
        .first_lines = g_array_new(false, false, sizeof(uint64_t)),
    };
}

void outputs_clear(struct outputs *outputs)
{
    g_hash_table_unref(outputs->by_path);
    g_array_unref(outputs->first_lines);
}

static bool sum_first_line(struct view *view, uint64_t *sum)
{
    AUTO_SURVEY survey = survey_start(view, (struct point){0}, NULL);

    while (survey.at.lines == 0 && survey_advance(&survey, UINT64_MAX) != SURVEY_END)
        ;
    *sum = survey.at.sum;
    return survey.at.lines > 0;
}

static bool is_known(const struct outputs *outputs, uint64_t sum)
{
    for (guint i = 0; i < outputs->first_lines->len; i++) {
        if (g_array_index(outputs->first_lines, uint64_t, i) == sum)
            return true;
    }
    return false;
}

static void learn(struct outputs *outputs, const struct output *output)
{
    AUTO_VIEW view = view_open(fcntl(output->fd, F_DUPFD_CLOEXEC, 0));
    uint64_t sum;

    if (sum_first_line(&view, &sum) && !is_known(outputs, sum)) {
        g_array_append_val(outputs->first_lines, sum);
        outputs->is_unsaved = true;
    }
}

static void refresh_one(struct outputs *outputs, const char *path)
{
    struct output *output = g_hash_table_lookup(outputs->by_path, path);
    struct stat info;

    if (output)
        learn(outputs, output);
    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || (output && file_is(output->id, &info)))
        return;
    output = g_new(struct output, 1);
    *output = (struct output){file_id_of(&info), open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    g_hash_table_insert(outputs->by_path, g_strdup(path), output);
    learn(outputs, output);
}

static gboolean is_unlisted(void *path, void *output, void *listed)
{
    return !g_hash_table_contains(listed, path);
}

void outputs_refresh(struct outputs *outputs, char **paths)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

    for (; *paths; paths++) {
        char *path = g_str_equal(*paths, "-") ? "/dev/stdout" : *paths;

        refresh_one(outputs, path);
        g_hash_table_add(listed, path);
    }
    g_hash_table_foreach_remove(outputs->by_path, is_unlisted, listed);
}

static gboolean has_id(void *path, void *output, void *id)
{
    return memcmp(&((struct output *)output)->id, id, sizeof(struct file_id)) == 0;
}

bool outputs_have_inode(const struct outputs *outputs, struct file_id id)
{
    return g_hash_table_find(outputs->by_path, has_id, &id) != NULL;
}

bool outputs_have_first_line(const struct outputs *outputs, struct view *view)
{
    uint64_t sum;

    return outputs->first_lines->len > 0 && sum_first_line(view, &sum) && is_known(outputs, sum);
}
