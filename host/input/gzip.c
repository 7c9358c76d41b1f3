#include "input/gzip.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>
#include <zlib.h>

enum {
    INPUT_SIZE = 64 << 10,
    GZIP_ONLY = 16 /* Added to the window's bits. */
};

struct gzip {
    z_stream stream;
    int fd;
    int status; /* Of the last inflate(). */
    unsigned char input[];
};

bool gzip_is_compressed(sb_str start)
{
    return start.len >= 2 && memcmp(start.ptr, "\x1f\x8b", 2) == 0;
}

struct gzip *gzip_new(int fd, sb_str start)
{
    struct gzip *gzip = g_malloc0(sizeof *gzip + MAX(start.len, INPUT_SIZE));

    if (start.len > 0)
        memcpy(gzip->input, start.ptr, start.len);
    gzip->fd = fd;
    gzip->stream.next_in = gzip->input;
    gzip->stream.avail_in = (uInt)start.len;
    gzip->status = inflateInit2(&gzip->stream, MAX_WBITS + GZIP_ONLY);
    return gzip;
}

void gzip_free(struct gzip *gzip)
{
    if (gzip)
        inflateEnd(&gzip->stream);
    g_free(gzip);
}

static ssize_t fill(struct gzip *gzip)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(gzip->fd, gzip->input, INPUT_SIZE));

    gzip->stream.next_in = gzip->input;
    gzip->stream.avail_in = (uInt)MAX(count, 0);
    if (count != 0 || gzip->status == Z_STREAM_END)
        return count;
    errno = ENODATA;
    return -1;
}

ssize_t gzip_read(struct gzip *gzip, char *text, size_t len)
{
    z_stream *stream = &gzip->stream;

    stream->next_out = (Bytef *)text;
    stream->avail_out = (uInt)MIN(len, INT_MAX);
    while (len > 0 && stream->next_out == (Bytef *)text) {
        if (gzip->status != Z_OK && gzip->status != Z_BUF_ERROR && gzip->status != Z_STREAM_END) {
            errno = gzip->status == Z_MEM_ERROR ? ENOMEM : EBADMSG;
            return -1;
        }
        /* After Z_OK, zlib may still hold text although it has used all the input. */
        ssize_t count = gzip->status != Z_OK && stream->avail_in == 0 ? fill(gzip) : 1;
        if (count <= 0)
            return count;
        if (gzip->status == Z_STREAM_END)
            inflateReset(stream);
        gzip->status = inflate(stream, Z_NO_FLUSH);
    }
    return (char *)stream->next_out - text;
}
