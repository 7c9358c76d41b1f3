#include "cli/send.h"

#include "base/error.h"
#include "base/io.h"
#include "event/event.h"
#include "input/container.h"
#include "input/file_text.h"
#include "input/folder.h"
#include "input/framer.h"

#include <signalbus/text.h>

enum {
    PIECE = 256 << 10
};

static bool send_text(int socket, const char *text, size_t len, GError **error)
{
    return io_write(socket, text, len) || error_set_errno(error, "cannot send");
}

bool send_file_start(int socket, const char *path, bool is_from_folder, GError **error)
{
    g_autofree char *absolute = g_strdelimit(g_canonicalize_filename(path, NULL), "\n", '?');
    g_autofree char *line =
        g_strdup_printf("%c%s\n", is_from_folder ? FRAMER_FILE_IN_FOLDER : FRAMER_FILE, absolute);

    return send_text(socket, line, strlen(line), error);
}

/* How much of the text is whole lines that end no event halfway. The daemon gives up on a
 * client that stalls in an event, and a producer that buffers by blocks often does. */
static size_t whole_part(struct framer *framer, GString *held)
{
    char *newline = memrchr(held->str, '\n', held->len);

    if (held->len > EVENT_MAX_BYTES) {
        *framer = (struct framer){0};
        return held->len;
    }
    if (!newline)
        return 0;
    struct stretch lines = {held->str, newline + 1};
    char after = newline[1];
    newline[1] = '\0';
    while (framer_seek(framer, &lines)) {
        const char *end = framer_guess(framer, &lines);

        if (!end && !(end = framer_scan(framer, &lines)))
            break;
        framer_pass(framer, &lines, end);
    }
    newline[1] = after;
    return container_whole_part((sb_str){held->str, (size_t)(lines.at - held->str)});
}

static bool send_content(int socket, struct file_text *file, GError **error)
{
    g_autoptr(GString) held = g_string_new(NULL);
    struct framer framer = {0};
    ssize_t count;
    char *room;

    while ((count = file_text_read(file, room = sb_text_reserve(held, PIECE), PIECE)) > 0) {
        sb_text_end(held, room + count);
        size_t whole = file->is_regular ? held->len : whole_part(&framer, held);
        if (!send_text(socket, held->str, whole, error))
            return false;
        g_string_erase(held, 0, (gssize)whole);
    }
    if (count < 0)
        return error_set(error, "cannot read %s: %s", file->name, decompressor_strerror(errno));
    sb_text_puts(held, "\n");
    return send_text(socket, held->str, held->len, error);
}

static bool send_file(int socket, const char *path, bool is_from_folder, GError **error)
{
    struct file_text file;
    bool ok = file_text_open(&file, path, error) &&
              send_file_start(socket, path, is_from_folder, error) &&
              send_content(socket, &file, error);

    file_text_close(&file);
    return ok;
}

struct folder_sending {
    int socket;
    GError *error; /* The first. */
};

static bool send_log(const char *path, void *data)
{
    struct folder_sending *sending = data;
    g_autoptr(GError) error = NULL;

    if (send_file(sending->socket, path, true, &error))
        return true;
    bool goes_on = error->code != EPIPE && io_write(sending->socket, "\n", 1);
    if (!sending->error)
        sending->error = g_steal_pointer(&error);
    return goes_on;
}

bool send_path(int socket, const char *path, GError **error)
{
    struct folder_sending sending = {socket};

    if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return send_file(socket, path, false, error);
    bool ok = folder_each_log(path, send_log, &sending, error);
    if (sending.error)
        g_propagate_error(ok ? error : NULL, sending.error);
    return ok && !sending.error;
}
