#include "input/decompressor.h"

#include <bzlib.h>
#include <errno.h>
#include <glib.h>
#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum {
    INPUT_SIZE = 64 << 10,
    GZIP_ONLY = 16,            /* Added to the window's bits. */
    MOST_XZ_MEMORY = 128 << 20 /* `xz -9` needs half of it. */
};

struct decompressor {
    const struct format *format; /* NULL until the first byte is read. */
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        lzma_stream xz;
        bz_stream bzip2;
    };
    int fd;
    bool is_at_end;     /* Of a member. */
    bool may_hold_text; /* Although it has used all the input. */
    int error;
    size_t input_len;
    size_t input_used;
    unsigned char input[];
};

/* A step takes what it has used off the two lengths. */
struct buffers {
    unsigned char *in;
    size_t in_len;
    unsigned char *out;
    size_t out_len;
};

enum step {
    STEP_MORE,
    STEP_MEMBER_END,
    STEP_DAMAGED,
    STEP_NO_MEMORY
};

struct format {
    const char *magic;
    bool (*begin_member)(struct decompressor *self); /* The state is zeroed before the first. */
    enum step (*step)(struct decompressor *self, struct buffers *buffers);
    void (*end)(struct decompressor *self);
};

static bool begin_gzip(struct decompressor *self)
{
    return inflateReset(&self->gzip) == Z_OK ||
           inflateInit2(&self->gzip, MAX_WBITS + GZIP_ONLY) == Z_OK;
}

static enum step step_gzip(struct decompressor *self, struct buffers *buffers)
{
    z_stream *stream = &self->gzip;

    stream->next_in = buffers->in;
    stream->avail_in = (uInt)buffers->in_len;
    stream->next_out = buffers->out;
    stream->avail_out = (uInt)buffers->out_len;
    int status = inflate(stream, Z_NO_FLUSH);

    buffers->in_len = stream->avail_in;
    buffers->out_len = stream->avail_out;
    if (status == Z_OK || status == Z_BUF_ERROR)
        return STEP_MORE;
    if (status == Z_STREAM_END)
        return STEP_MEMBER_END;
    return status == Z_MEM_ERROR ? STEP_NO_MEMORY : STEP_DAMAGED;
}

static void end_gzip(struct decompressor *self)
{
    inflateEnd(&self->gzip);
}

static bool begin_zstd(struct decompressor *self)
{
    if (!self->zstd)
        self->zstd = ZSTD_createDStream();
    return self->zstd != NULL;
}

static enum step step_zstd(struct decompressor *self, struct buffers *buffers)
{
    ZSTD_inBuffer in = {buffers->in, buffers->in_len};
    ZSTD_outBuffer out = {buffers->out, buffers->out_len};
    size_t result = ZSTD_decompressStream(self->zstd, &out, &in);

    buffers->in_len -= in.pos;
    buffers->out_len -= out.pos;
    if (ZSTD_isError(result))
        return STEP_DAMAGED;
    return result == 0 ? STEP_MEMBER_END : STEP_MORE;
}

static void end_zstd(struct decompressor *self)
{
    ZSTD_freeDStream(self->zstd);
}

static bool begin_xz(struct decompressor *self)
{
    return lzma_stream_decoder(&self->xz, MOST_XZ_MEMORY, 0) == LZMA_OK;
}

static enum step step_xz(struct decompressor *self, struct buffers *buffers)
{
    lzma_stream *stream = &self->xz;

    stream->next_in = buffers->in;
    stream->avail_in = buffers->in_len;
    stream->next_out = buffers->out;
    stream->avail_out = buffers->out_len;
    lzma_ret status = lzma_code(stream, LZMA_RUN);

    buffers->in_len = stream->avail_in;
    buffers->out_len = stream->avail_out;
    if (status == LZMA_OK || status == LZMA_BUF_ERROR)
        return STEP_MORE;
    if (status == LZMA_STREAM_END)
        return STEP_MEMBER_END;
    return status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR ? STEP_NO_MEMORY
                                                                     : STEP_DAMAGED;
}

static void end_xz(struct decompressor *self)
{
    lzma_end(&self->xz);
}

static void end_bzip2(struct decompressor *self)
{
    BZ2_bzDecompressEnd(&self->bzip2);
}

static bool begin_bzip2(struct decompressor *self)
{
    end_bzip2(self);
    return BZ2_bzDecompressInit(&self->bzip2, 0, false) == BZ_OK;
}

static enum step step_bzip2(struct decompressor *self, struct buffers *buffers)
{
    bz_stream *stream = &self->bzip2;

    stream->next_in = (char *)buffers->in;
    stream->avail_in = (unsigned)buffers->in_len;
    stream->next_out = (char *)buffers->out;
    stream->avail_out = (unsigned)buffers->out_len;
    int status = BZ2_bzDecompress(stream);

    buffers->in_len = stream->avail_in;
    buffers->out_len = stream->avail_out;
    if (status == BZ_OK)
        return STEP_MORE;
    if (status == BZ_STREAM_END)
        return STEP_MEMBER_END;
    return status == BZ_MEM_ERROR ? STEP_NO_MEMORY : STEP_DAMAGED;
}

static const struct format formats[] = {
    {"\x1f\x8b", begin_gzip, step_gzip, end_gzip},
    {"\x28\xb5\x2f\xfd", begin_zstd, step_zstd, end_zstd},
    {"\3757zX", begin_xz, step_xz, end_xz},
    {"BZh", begin_bzip2, step_bzip2, end_bzip2},
};

static const struct format *format_of(sb_str start)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        size_t len = strlen(formats[i].magic);

        if (start.len >= len && memcmp(start.ptr, formats[i].magic, len) == 0)
            return &formats[i];
    }
    return NULL;
}

bool decompressor_knows(sb_str start)
{
    return format_of(start) != NULL;
}

struct decompressor *decompressor_new(int fd, sb_str start)
{
    struct decompressor *self = g_malloc0(sizeof *self + MAX(start.len, INPUT_SIZE));

    if (start.len > 0)
        memcpy(self->input, start.ptr, start.len);
    self->fd = fd;
    self->input_len = start.len;
    return self;
}

void decompressor_free(struct decompressor *self)
{
    if (self && self->format)
        self->format->end(self);
    g_free(self);
}

static ssize_t fill(struct decompressor *self)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(self->fd, self->input, INPUT_SIZE));

    self->input_used = 0;
    self->input_len = (size_t)MAX(count, 0);
    if (count != 0 || self->is_at_end)
        return count;
    errno = ENODATA;
    return -1;
}

static enum step step(struct decompressor *self, struct buffers *buffers)
{
    bool begins_member = !self->format || self->is_at_end;

    if (!self->format)
        self->format = format_of((sb_str){(const char *)buffers->in, buffers->in_len});
    if (!self->format)
        return STEP_DAMAGED;
    if (begins_member && !self->format->begin_member(self))
        return STEP_NO_MEMORY;
    return self->format->step(self, buffers);
}

/* Expands what it can of the input at hand, and returns how much text that made. */
// NOLINTNEXTLINE(readability-non-const-parameter): it is written through `buffers`
static size_t expand(struct decompressor *self, char *text, size_t len)
{
    struct buffers buffers = {self->input + self->input_used, self->input_len - self->input_used,
                              (unsigned char *)text, len};
    enum step result = step(self, &buffers);
    size_t made = len - buffers.out_len;

    self->input_used = self->input_len - buffers.in_len;
    self->is_at_end = result == STEP_MEMBER_END;
    self->may_hold_text = made > 0 && !self->is_at_end;
    if (result == STEP_DAMAGED)
        self->error = EBADMSG;
    if (result == STEP_NO_MEMORY)
        self->error = ENOMEM;
    return made;
}

ssize_t decompressor_read(struct decompressor *self, char *text, size_t len)
{
    size_t made = 0;

    while (len > 0 && made == 0) {
        if (self->error) {
            errno = self->error;
            return -1;
        }
        bool needs_input = !self->may_hold_text && self->input_used == self->input_len;
        ssize_t count = needs_input ? fill(self) : 1;

        if (count <= 0)
            return count;
        made = expand(self, text, MIN(len, INT_MAX));
    }
    return (ssize_t)made;
}

const char *decompressor_strerror(int cause)
{
    if (cause == ENODATA)
        return "its compressed data ends early";
    return cause == EBADMSG ? "its compressed data is damaged" : g_strerror(cause);
}
