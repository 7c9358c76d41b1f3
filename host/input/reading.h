/* Reads a stream's events from a descriptor into the journal, in order. */
#ifndef HOST_INPUT_READING_H
#define HOST_INPUT_READING_H

#include "input/appender.h"
#include "input/stream.h"

struct reading {
    struct stream *stream;
    const char *name;
    int fd;
    /* How much of a regular file to read, or 0 to read a pipe to its end. Stopping
     * there ends the job even if a plugin appends to this very file. */
    uint64_t size;
    bool ends_stream; /* Otherwise an unfinished event stays in the stream. */
    /* Called before each read, by one thread at a time. False ends the reading. */
    bool (*gate)(const struct reading *reading, void *data);
    void *gate_data;
    /* Optional: takes the place of read() on `fd`, and `size` then counts what it gives. */
    ssize_t (*read)(void *data, char *text, size_t len);
    void *read_data;

    uint64_t done;          /* Bytes read. */
    atomic_bool is_refused; /* By the appender. */
};

/* False if a read failed. A refusal ends it too; appender_wait() then tells. */
bool reading_run(struct reading *reading, struct appender *appender, GError **error);

/* Readings that share their threads, so that several files are decoded at once. Each callback
 * runs in one thread at a time, but the two may run side by side. */
struct reading_series {
    /* NULL at the end. It is called once the reading before has been read, but maybe not decoded.
     */
    struct reading *(*next)(void *data);
    /* Called in order, when a reading's last parcel is with the appender. It takes over `error`,
     * which is NULL unless a read failed. */
    void (*finish)(struct reading *reading, GError *error, void *data);
    void *data;
};

/* The result is that of reading_run() for each in turn. */
void reading_run_series(struct reading_series series, struct appender *appender);

#endif
