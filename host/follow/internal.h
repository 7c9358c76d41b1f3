/* What the parts of the follower share. It works in rounds: it finds the files that have
 * changed, recognises their contents, saves any new ones, and delivers what is new. */
#ifndef HOST_FOLLOW_INTERNAL_H
#define HOST_FOLLOW_INTERNAL_H

#include "base/log.h"
#include "common/clock.h"
#include "follow/follow.h"
#include "follow/statefile.h"
#include "input/appender.h"

struct finder {
    int inotify_fd;
    GHashTable *watched; /* A watch's number to its folder. */
    GHashTable *targets; /* The files that matching links lead to, each to a pattern's `since`. */
    uint64_t scans;
    int64_t scanned_ms;
    int64_t scan_cost_ms;
    bool folders_changed;
};

struct follower {
    struct follow_setup setup;
    struct knowledge known;
    struct statefile statefile;
    struct finder finder;
    struct appender appender;
    GHashTable *unsynced;     /* A set of contents. */
    GHashTable *before_start; /* Of list_contents(), until the first round. */

    int64_t started_ns; /* By the clock of the file system. */
    uint64_t round;
    uint64_t searched_round; /* That of the last search_vacated(). */
    uint64_t step_bytes;     /* The most to read of one file in a round, and between two saves. */
    uint64_t unsaved_bytes;
    int64_t saved_ms;
    bool must_save; /* Before anything is read, since a crash would lose a seed. */
    bool has_loss;  /* A content has lost its holder since the last search. */
    struct complaint complaint;

    /* These are for any thread. */
    pthread_t thread;
    atomic_bool is_stopping;
    _Atomic uint64_t file_count;
    int wake_fd;
    char **_Atomic new_patterns;
    pthread_mutex_t unread_lock;
    GPtrArray *unread; /* Paths. */
};

/* find.c. These only queue files, so they may be called while one is being read. */
void finder_init(struct finder *finder);
void finder_clear(struct finder *finder);
int64_t finder_next_scan_ms(const struct finder *finder);
void find_changes(struct follower *follower);
void find_all(struct follower *follower);

/* Looks at a path, which has at least the role `least`. */
struct followed *find_at(struct follower *follower, const char *path, enum role least);

/* The role of a rotation of `origin`: ROLE_NONE if that is not followed. */
enum role find_rotated_role(const struct follower *follower, const char *origin,
                            const struct stat *info);
enum role find_role(const struct follower *follower, const char *path, const struct stat *info);

/* recognise.c. The first is for a file that goes on with its content, and says if it does. */
bool recognise_quickly(struct follower *follower, struct followed *file);
void recognise(struct follower *follower, struct followed *file);

/* Surveys a large file's next step on another thread, while this step is delivered.
 * NULL if there is none, which the second takes too. */
struct lookahead *lookahead_start(struct follower *follower, struct followed *file);
void lookahead_finish(struct lookahead *ahead);

/* search.c. Finds the files that have left their paths, or lets them go. */
void search_displaced(struct follower *follower);
/* Queues the files near vacated paths that have their contents, or came between. */
void search_vacated(struct follower *follower);

/* unread.c. The first logs a file that may be a rotation of `origin`, and lists it for `status`.
 * The second takes those off the list that are read after all, or gone. */
void unread_add(struct follower *follower, const char *path, const char *origin);
void unread_prune(struct follower *follower);

/* deliver.c. Appends what the file has that is new. False if it must be tried again. */
bool deliver(struct follower *follower, struct followed *file);
/* Waits for the sync. If that fails, positions go back. */
bool deliver_settle(struct follower *follower);

/* follow.c */
bool follower_save(struct follower *follower);
void follower_refresh_outputs(struct follower *follower);

#endif
