#include "server/body.h"

#include <glib.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    USUAL_RATIO = 8 /* A first guess at what compression has saved. */
};

static enum body_result make_room(struct body *body, size_t room)
{
    char *data = claim_cover(&body->claim, room) ? g_try_realloc(body->data, room + 1) : NULL;

    if (!data)
        return BODY_NO_ROOM;
    body->data = data;
    body->room = room;
    return BODY_OK;
}

/* Room follows what has come, not what was announced, which would be free to claim. */
enum body_result body_add(struct body *body, sb_str part)
{
    size_t len = body->len + part.len;
    size_t enough = body->expected >= len ? body->expected : body->most;

    if (len > body->most)
        return BODY_TOO_LARGE;
    if ((!body->data || len > body->room) && make_room(body, MIN(2 * len, enough)) != BODY_OK)
        return BODY_NO_ROOM;
    *(char *)mempcpy(body->data + body->len, part.ptr, part.len) = '\0';
    body->len = len;
    return BODY_OK;
}

/* Each expands all of `in` into `out->room` bytes, or gives BODY_TOO_LARGE. */

typedef enum libdeflate_result inflate_member(struct libdeflate_decompressor *inflater,
                                              const void *in, size_t in_len, void *out, size_t room,
                                              size_t *used, size_t *made);

/* The library reads one member at a time, and there may be several. */
static enum body_result inflate_all(inflate_member *inflate, sb_str in, struct body *out)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    enum libdeflate_result result = LIBDEFLATE_SUCCESS;

    if (!inflater)
        return BODY_NO_ROOM;
    for (size_t done = 0; done < in.len && result == LIBDEFLATE_SUCCESS;) {
        size_t used = 0;
        size_t made = 0;

        result = inflate(inflater, in.ptr + done, in.len - done, out->data + out->len,
                         out->room - out->len, &used, &made);
        done += used;
        out->len += made;
    }
    libdeflate_free_decompressor(inflater);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return BODY_TOO_LARGE;
    return result == LIBDEFLATE_SUCCESS ? BODY_OK : BODY_CORRUPT;
}

static enum body_result expand_gzip(sb_str in, struct body *out)
{
    return inflate_all(libdeflate_gzip_decompress_ex, in, out);
}

/* In HTTP and in gRPC, "deflate" means the zlib format. */
static enum body_result expand_deflate(sb_str in, struct body *out)
{
    return inflate_all(libdeflate_zlib_decompress_ex, in, out);
}

static enum body_result expand_zstd(sb_str in, struct body *out)
{
    size_t result = ZSTD_decompress(out->data, out->room, in.ptr, in.len);

    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        out->len = result;
        return BODY_OK;
    case ZSTD_error_dstSize_tooSmall:
        return BODY_TOO_LARGE;
    case ZSTD_error_memory_allocation:
        return BODY_NO_ROOM;
    default:
        return BODY_CORRUPT;
    }
}

static size_t guess_by_ratio(sb_str in)
{
    return USUAL_RATIO * in.len;
}

/* The size that the last member claims: right for a body of one member. */
static size_t guess_gzip(sb_str in)
{
    uint32_t size = 0;

    if (in.len >= sizeof size)
        memcpy(&size, in.ptr + in.len - sizeof size, sizeof size);
    return GUINT32_FROM_LE(size);
}

static size_t guess_zstd(sb_str in)
{
    unsigned long long size = ZSTD_getFrameContentSize(in.ptr, in.len);

    return size < ZSTD_CONTENTSIZE_ERROR ? size : guess_by_ratio(in);
}

static const struct encoding {
    const char *name;
    size_t (*guess_size)(sb_str in);
    enum body_result (*expand)(sb_str in, struct body *out);
} encodings[] = {
    {"gzip", guess_gzip, expand_gzip},
    {"x-gzip", guess_gzip, expand_gzip},
    {"deflate", guess_by_ratio, expand_deflate},
    {"zlib", guess_by_ratio, expand_deflate}, /* The Collector's other name for it. */
    {"zstd", guess_zstd, expand_zstd},
};

/* Neither library streams at this speed, so a guess that is too small costs another try. */
static enum body_result expand(const struct encoding *encoding, sb_str in, struct body *out)
{
    for (size_t room = encoding->guess_size(in);; room = 4 * room + in.len) {
        enum body_result result = make_room(out, MIN(room, out->most));

        out->len = 0;
        if (result == BODY_OK)
            result = encoding->expand(in, out);
        if (result == BODY_OK)
            out->data[out->len] = '\0';
        if (result != BODY_TOO_LARGE || room >= out->most)
            return result;
    }
}

bool body_is_encoded(const char *encoding)
{
    return encoding && *encoding && g_ascii_strcasecmp(encoding, "identity") != 0;
}

enum body_result body_decode(struct body *body, const char *encoding)
{
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        if (g_ascii_strcasecmp(encoding, encodings[i].name) != 0)
            continue;
        if (body->len == 0)
            return BODY_OK;
        g_autofree char *encoded = g_steal_pointer(&body->data);
        return expand(&encodings[i], (sb_str){encoded, body->len}, body);
    }
    return BODY_UNKNOWN_ENCODING;
}

void body_forget(struct body *body, size_t start, size_t end)
{
    size_t page = (size_t)getpagesize();
    size_t first = start + -(uintptr_t)(body->data + start) % page;

    if (end >= first + page)
        madvise(body->data + first, (end - first) / page * page, MADV_DONTNEED);
}

void body_clear(struct body *body)
{
    g_clear_pointer(&body->data, g_free);
    body->len = body->room = 0;
    claim_release(&body->claim);
}
