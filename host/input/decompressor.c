#include "input/decompressor.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define GZIP_MAGIC "\x1f\x8b"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"

enum {
    INPUT_SIZE = 64 << 10,
    GZIP_ONLY = 16 /* Added to the window's bits. */
};

struct decompressor {
    z_stream gzip; /* Holds the place in the input for both formats. */
    ZSTD_DStream *zstd;
    int fd;
    bool has_begun;
    bool is_at_end;     /* Of a member. */
    bool may_hold_text; /* Although it has used all the input. */
    int error;
    unsigned char input[];
};

static bool starts_with(sb_str text, const char *magic)
{
    return text.len >= strlen(magic) && memcmp(text.ptr, magic, strlen(magic)) == 0;
}

bool decompressor_knows(sb_str start)
{
    return starts_with(start, GZIP_MAGIC) || starts_with(start, ZSTD_MAGIC);
}

struct decompressor *decompressor_new(int fd, sb_str start)
{
    struct decompressor *self = g_malloc0(sizeof *self + MAX(start.len, INPUT_SIZE));

    if (start.len > 0)
        memcpy(self->input, start.ptr, start.len);
    self->fd = fd;
    self->gzip.next_in = self->input;
    self->gzip.avail_in = (uInt)start.len;
    return self;
}

void decompressor_free(struct decompressor *self)
{
    if (!self)
        return;
    inflateEnd(&self->gzip);
    ZSTD_freeDStream(self->zstd);
    g_free(self);
}

static ssize_t fill(struct decompressor *self)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(self->fd, self->input, INPUT_SIZE));

    self->gzip.next_in = self->input;
    self->gzip.avail_in = (uInt)MAX(count, 0);
    if (count != 0 || self->is_at_end)
        return count;
    errno = ENODATA;
    return -1;
}

static bool begin(struct decompressor *self)
{
    self->has_begun = true;
    if (*self->gzip.next_in != (unsigned char)*ZSTD_MAGIC)
        return inflateInit2(&self->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK;
    self->zstd = ZSTD_createDStream();
    return self->zstd != NULL;
}

static size_t step_gzip(struct decompressor *self, char *text, size_t len)
{
    z_stream *stream = &self->gzip;

    if (self->is_at_end)
        inflateReset(stream);
    stream->next_out = (Bytef *)text;
    stream->avail_out = (uInt)MIN(len, INT_MAX);
    int status = inflate(stream, Z_NO_FLUSH);
    self->is_at_end = status == Z_STREAM_END;
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END)
        self->error = status == Z_MEM_ERROR ? ENOMEM : EBADMSG;
    return (size_t)((char *)stream->next_out - text);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through `out`
static size_t step_zstd(struct decompressor *self, char *text, size_t len)
{
    ZSTD_inBuffer in = {self->gzip.next_in, self->gzip.avail_in};
    ZSTD_outBuffer out = {text, len};
    size_t result = ZSTD_decompressStream(self->zstd, &out, &in);

    self->gzip.next_in += in.pos;
    self->gzip.avail_in -= (uInt)in.pos;
    self->is_at_end = result == 0;
    if (ZSTD_isError(result))
        self->error = EBADMSG;
    return out.pos;
}

ssize_t decompressor_read(struct decompressor *self, char *text, size_t len)
{
    size_t made = 0;

    while (len > 0 && made == 0) {
        if (self->error) {
            errno = self->error;
            return -1;
        }
        ssize_t count = !self->may_hold_text && self->gzip.avail_in == 0 ? fill(self) : 1;
        if (count <= 0)
            return count;
        if (!self->has_begun && !begin(self))
            self->error = ENOMEM;
        else
            made = self->zstd ? step_zstd(self, text, len) : step_gzip(self, text, len);
        self->may_hold_text = made > 0 && !self->is_at_end;
    }
    return (ssize_t)made;
}

const char *decompressor_strerror(int cause)
{
    if (cause == ENODATA)
        return "its compressed data ends early";
    return cause == EBADMSG ? "its compressed data is damaged" : g_strerror(cause);
}
