/* The journal's bytes as one endless stream, and what its readers share.
 *
 * The stream is cut into segments of one size: files in a folder for the
 * daemon, reused slots of an anonymous file for `run`. A set-aside file is a
 * stream too, of one piece.
 */
#ifndef HOST_JOURNAL_STORE_H
#define HOST_JOURNAL_STORE_H

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DISK_SEGMENT = 8 << 20,
    MEMORY_SEGMENT = 1 << 20,
    MEMORY_SLOTS = 1 << 14,
    TOPICS = 64,
    SEGMENT_NAME_SIZE = sizeof "0123456789abcdef.seg",
};

enum store_kind {
    STORE_FOLDER,
    STORE_MEMORY,
    STORE_FILE
};

/* Written by the host, and mapped read-only by each worker. */
struct journal_shared {
    uint64_t identity; /* Random, because `seq` starts again in a new journal. */
    enum store_kind kind;
    _Atomic uint64_t stride; /* A reader commits once it is this many bytes past its hold. */
    _Atomic uint64_t head;   /* The end of what is safe to read. */
    _Atomic uint64_t topic_ends[TOPICS]; /* The end of the last batch with each topic, */
    _Atomic uint64_t topics_known_from;  /* of those that start here or later. */
    _Atomic uint64_t published_offset;   /* The head as readers were last told of it. */
    _Atomic uint64_t published_seq;
    _Atomic uint32_t published_version; /* Odd while those two change. */
    _Atomic uint32_t slots[MEMORY_SLOTS];
};

/* For one thread at a time. */
struct store {
    enum store_kind kind;
    int fd; /* The folder or the file. Borrowed. */
    const struct journal_shared *shared;
    int open_flags;
    uint64_t segment; /* The one that `segment_fd` has open. */
    int segment_fd;
};

struct store store_of_journal(const struct journal_shared *shared, int fd, int open_flags);
struct store store_of_file(int fd);
void store_close(struct store *store);

/* Where a position of the stream is. */
struct extent {
    int fd; /* -1, with errno set, if its segment cannot be opened. */
    uint64_t offset;
    uint64_t room; /* Bytes from there to the end of the segment. */
};

struct extent store_locate(struct store *store, uint64_t position);

/* Bytes that are missing, as in a deleted or shortened segment, read as zeros. */
bool store_read(struct store *store, char *data, size_t len, uint64_t position);

void store_segment_name(char name[SEGMENT_NAME_SIZE], uint64_t segment);

#endif
