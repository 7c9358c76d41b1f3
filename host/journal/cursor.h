/* All that one plugin instance commits, in one piece: its position, its saved
 * state and the lengths of its files.
 *
 * A cursor is written to two files in turn, in place. So a torn write leaves
 * the one before, and a full disk does not stop it. Of a state that has only
 * grown, each file gets just the bytes that it lacks. Only one process may write
 * at a time: the worker while it lives, and otherwise the host.
 */
#ifndef HOST_JOURNAL_CURSOR_H
#define HOST_JOURNAL_CURSOR_H

#include "journal/batch.h"

/* A stretch of the journal or of the set-aside file. Empty once `at` reaches `end`. */
struct span {
    struct place at;
    uint64_t end;
    uint64_t wanted; /* 1 if `replay` has asked for it. */
};

enum {
    UNSEEN_SPANS = 32
};

/* Stored as it is. */
struct progress {
    uint64_t journal; /* The identity of the journal that the offsets are in. */
    struct place live;
    uint64_t handled;
    uint64_t failed;
    uint64_t aside_size;
    uint64_t aside_count;
    struct span aside;                /* The part of that file to replay. */
    struct span unseen[UNSEEN_SPANS]; /* Older than the instance, or skipped. */
    uint64_t closed;                  /* 1 if the worker left its files whole. */
    uint64_t removed;                 /* 1 if the instance was taken out of the config. */
};

/* Where a file ended at some moment. */
struct file_point {
    uint64_t inode;
    uint64_t length;
    uint32_t sample;     /* Of its first and last bytes, to tell it from any other file. */
    int64_t modified_ns; /* 0 from a cursor of version 1, whose sample is of the last alone. */
};

/* How far a file was written. */
struct mark {
    char *path;
    struct file_point at;
    /* Lines that were there already, and need not be written if they come; see worker/kept.h. */
    struct kept_part {
        struct file_point start;
        uint64_t count;      /* 0 if there are none. */
        uint64_t passed;     /* So many have come, unless they come in another order. */
        uint64_t before_seq; /* The journal's end when they were found. */
    } kept;
};

struct cursor_files {
    int slots[2];
    int aside;
    int writes; /* Of uncommitted output; see worker/output.h. Emptied, it lets all of that stay. */
    bool durable;
};

/* A plugin's saved state: what it last saved whole, and what it has appended since. */
struct saved_state {
    GByteArray *bytes; /* NULL if there is none. Whoever shares it may only append. */
    uint64_t size;     /* Of the part that counts. */
    uint64_t whole_size;
};

struct cursor {
    uint64_t generation; /* 0 if it was never saved. */
    struct progress progress;
    char *plugin;     /* The name of the plugin whose state this is; "" before its first start. */
    uint64_t section; /* The spec_identity() that it last started with; 0 if that is unknown. */
    GArray *marks;
    struct saved_state state; /* Change it through cursor_set_state(). */
    uint32_t state_crc;
    uint64_t state_in_slot[2]; /* How much of it each file is known to hold. */
};

/* Opens or makes the files in `folder`; given NULL, in memory. */
bool cursor_files_open(struct cursor_files *files, const char *folder, GError **error);
void cursor_files_close(struct cursor_files *files);
/* Deletes the files, and the folder if it holds nothing else. */
void cursor_files_remove(const char *folder);

/* Gives an empty cursor if neither file holds a sound one. Clear it in any case. */
bool cursor_load(struct cursor *cursor, const struct cursor_files *files, GError **error);
/* The same without opening anything to write. A missing folder has an empty cursor. */
bool cursor_peek(struct cursor *cursor, const char *folder, GError **error);
bool cursor_save(struct cursor *cursor, const struct cursor_files *files, GError **error);
void cursor_clear(struct cursor *cursor);
/* Declares a cursor that is cleared at the end of its scope. */
#define AUTO_CURSOR __attribute__((cleanup(cursor_clear))) struct cursor

void cursor_set_state(struct cursor *cursor, const struct saved_state *state);

/* Makes `to` share the bytes of `from`. */
void saved_state_copy(struct saved_state *to, const struct saved_state *from);
void saved_state_clear(struct saved_state *state);
/* The size up to which it may be appended to. */
uint64_t saved_state_limit(const struct saved_state *state);

static inline bool span_is_empty(const struct span *span)
{
    return span->at.offset >= span->end;
}

/* The earliest offset of the journal that is still to be delivered. */
uint64_t progress_oldest_needed(const struct progress *progress);

/* Records a stretch as unseen. With no room left, the oldest is forgotten. */
void progress_add_unseen(struct progress *progress, struct span span);

#endif
