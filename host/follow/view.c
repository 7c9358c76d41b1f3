#include "follow/view.h"

#include "base/hash.h"
#include "base/io.h"

#include <errno.h>
#include <unistd.h>

enum {
    SKIP_BYTES = 32 << 10
};

static void start_over(struct view *view)
{
    decompressor_free(view->decompressor);
    lseek(view->fd, 0, SEEK_SET);
    view->decompressor = decompressor_new(view->fd, (sb_str){0});
    view->decompressor_offset = 0;
}

static ssize_t expand(struct view *view, char *text, size_t len)
{
    ssize_t count = decompressor_read(view->decompressor, text, len);

    view->decompressor_offset += (uint64_t)MAX(count, 0);
    /* The rest may still be on its way. */
    return count < 0 && errno == ENODATA ? 0 : count;
}

static ssize_t expand_at(struct view *view, char *text, size_t len, uint64_t offset)
{
    char skipped[SKIP_BYTES];

    if (offset < view->decompressor_offset)
        start_over(view);
    while (view->decompressor_offset < offset) {
        ssize_t count =
            expand(view, skipped, MIN(sizeof skipped, offset - view->decompressor_offset));

        if (count <= 0)
            return count;
    }
    return expand(view, text, len);
}

static size_t read_file(struct view *view, char *text, size_t len, uint64_t offset)
{
    size_t done = 0;

    while (done < len && view->fd >= 0) {
        ssize_t count = view->decompressor
                            ? expand_at(view, text + done, len - done, offset + done)
                            : pread(view->fd, text + done, len - done, (off_t)(offset + done));

        if (count < 0)
            view->error = errno;
        if (count <= 0)
            break;
        done += (size_t)count;
    }
    return done;
}

struct view view_open(int fd)
{
    struct view view = {.fd = fd};

    if (fd < 0 || fstat(fd, &view.info) != 0) {
        view.error = errno;
        io_close(&view.fd);
    }
    view.opening_len = read_file(&view, view.opening, sizeof view.opening, 0);
    if (decompressor_knows((sb_str){view.opening, view.opening_len}))
        start_over(&view);
    view.is_short = !view.decompressor && view.opening_len < sizeof view.opening;
    return view;
}

void view_close(struct view *view)
{
    g_clear_pointer(&view->decompressor, decompressor_free);
    io_close(&view->fd);
}

size_t view_read(struct view *view, char *text, size_t len, uint64_t offset)
{
    if (!view->is_short)
        return read_file(view, text, len, offset);
    size_t start = MIN(offset, view->opening_len);
    size_t count = MIN(len, view->opening_len - start);

    memcpy(text, view->opening + start, count);
    return count;
}

bool view_sample(struct view *view, uint64_t length, uint32_t *sample)
{
    size_t len = MIN(length, SAMPLE_BYTES);
    char ends[2 * SAMPLE_BYTES];

    if (view_read(view, ends, len, 0) != len ||
        view_read(view, ends + len, len, length - len) != len)
        return false;
    *sample = hash_crc(0, ends, 2 * len);
    return true;
}

bool view_has_sample(struct view *view, uint64_t length, uint32_t sample)
{
    uint32_t found;

    return view_sample(view, length, &found) && found == sample;
}

bool view_was_rewritten(const struct view *view)
{
    char now[SAMPLE_BYTES];

    return !io_read_at(view->fd, now, view->opening_len, 0) ||
           memcmp(now, view->opening, view->opening_len) != 0;
}
