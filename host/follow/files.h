/* The files that are being followed. An inode only saves work here: it says which content
 * to try first. Few files are open, so that any number can be followed. */
#ifndef HOST_FOLLOW_FILES_H
#define HOST_FOLLOW_FILES_H

#include "base/quota.h"
#include "follow/content.h"

#include <sys/stat.h>

/* What its name says of a file. The numbers are stored. */
enum role {
    ROLE_NONE,
    ROLE_STRAY,   /* It counts only for a content that is known. */
    ROLE_ROTATED, /* It is named as a rotation of a matching file, and recent. */
    ROLE_MATCHED,
};

struct file_id {
    uint64_t device;
    uint64_t inode;
};

struct followed {
    struct file_id id;
    char *path; /* Where it was last seen. */
    enum role role;
    uint64_t size; /* These two are as of its last survey. */
    int64_t modified_ns;
    uint64_t waiting_size; /* How much of it was written before the daemon started. */

    struct content *content; /* May be NULL. */
    struct point held;       /* How much of that it has. */
    uint32_t sample;         /* At `held`. */
    bool is_presumed;        /* Its lines after the last checkpoint could not be compared. */
    bool is_doubtful;        /* It came as some lines of the content, and may only start alike. */

    bool is_queued;
    bool is_done; /* Nothing is left to do until it changes. */
    uint64_t seen_in_scan;
    int64_t displaced_ms; /* Since when it is not at `path`, or 0. */
    int fd;               /* Kept for the latest few, to read them on once they are deleted. */
};

/* What a matching path held before its file left, or was rewritten. */
struct predecessor {
    uint64_t seed; /* Of its content; 0 if it had none. */
    int64_t modified_ns;
    int64_t rewritten_ms; /* When its file lost it, if that stayed at the path; or 0. */
};

struct files {
    GHashTable *by_id;
    GHashTable *by_path;      /* Those that are not displaced. */
    GHashTable *displaced;    /* A set of the others. */
    GHashTable *vacated;      /* A set of paths that have lost their file or its content. */
    GHashTable *predecessors; /* By path. */
    GPtrArray *queue;         /* Those that may have changed. */
    GQueue open;              /* Those with an `fd`, the latest last. */
    struct claim descriptors;
    GHashTable *unsaved; /* A set of file ids, also of files that were dropped. */
};

#define FOR_EACH_FOLLOWED(file, table)                                                             \
    g_autoptr(GList) listed = g_hash_table_get_values(table);                                      \
    for (GList *next = listed; next && ((file) = next->data); next = next->next)

static inline struct file_id file_id_of(const struct stat *info)
{
    return (struct file_id){info->st_dev, info->st_ino};
}

static inline int64_t file_modified_ns(const struct stat *info)
{
    return info->st_mtim.tv_sec * INT64_C(1000000000) + info->st_mtim.tv_nsec;
}

static inline bool content_is_lost(const struct content *content)
{
    return !content->holder || content->holder->displaced_ms;
}

bool file_is(struct file_id id, const struct stat *info);
bool file_is_at(struct file_id id, const char *path);
bool file_is_unchanged(const struct followed *file, const struct stat *info);

void files_init(struct files *files, struct quota *descriptors);
void files_clear(struct files *files);

/* The file with that id, new if need be, now known to be at `path`. */
struct followed *files_place(struct files *files, struct file_id id, const char *path);

/* Notes what is at `path` now, and queues it if it has changed. `info` is NULL if there
 * is no regular file. It frees none, so it is safe while one is being read. */
struct followed *files_notice(struct files *files, const char *path, const struct stat *info,
                              enum role role);

/* Notes that the file's path has lost it, or its content. */
void files_vacate(struct files *files, const struct followed *file);

void files_enqueue(struct files *files, struct followed *file);

/* Notes that it must be saved. */
void files_touch(struct files *files, const struct followed *file);

/* With the error ENOENT if the file is no longer at its path. */
struct view files_view(const struct followed *file);

/* Makes it hold no content. */
void file_let_go(struct followed *file);

void files_drop(struct files *files, struct followed *file);

#endif
