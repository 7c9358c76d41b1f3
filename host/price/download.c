#include "price/download.h"

#include "base/error.h"
#include "base/io.h"
#include "base/paths.h"
#include "common/clock.h"
#include "price/date.h"
#include "price/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

static bool get_file(struct download *download, const char *path, GError **error)
{
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat info;

    download->source = g_canonicalize_filename(path, NULL);
    if (fd < 0 || fstat(fd, &info) != 0)
        return error_set_errno(error, "cannot open %s", path);
    download->date_ns = price_day_of(info.st_mtime);
    download->text = price_file_text(fd, path, error);
    return download->text != NULL;
}

/* Takes the line that signalbus-fetch adds off the text. */
static void take_date(struct download *download)
{
    GString *text = download->text;
    const char *last = memrchr(text->str, '\n', text->len);
    int64_t seconds = last ? g_ascii_strtoll(last + 1, NULL, 10) : 0;

    g_string_truncate(text, last ? (size_t)(last - text->str) : 0);
    download->date_ns = price_day_of(seconds > 0 ? seconds : clock_wall_seconds());
}

static bool run_fetcher(struct download *download, const char *url, GError **error)
{
    g_autofree char *program = paths_bundled("signalbus-fetch");
    char *argv[] = {program, (char *)url, NULL};
    AUTO_FD body = -1;
    AUTO_FD complaints = -1;
    GPid child;
    int status = -1;

    if (!paths_check_built(program, error))
        return false;
    if (!g_spawn_async_with_pipes(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                                  NULL, &body, &complaints, error))
        return false;
    download->text = price_file_text(body, download->source, error);
    if (!download->text)
        kill(child, SIGKILL);
    g_autoptr(GString) cause = price_file_text(complaints, program, NULL);
    waitpid(child, &status, 0);
    if (!download->text)
        return false;
    if (status != 0)
        return error_set(error, "cannot download %s: %s", download->source,
                         cause && cause->len ? g_strchomp(cause->str) : "the download was stopped");
    take_date(download);
    return true;
}

bool download_get(struct download *download, const char *from, GError **error)
{
    *download = (struct download){0};
    if (!strstr(from, "://"))
        return get_file(download, from, error);

    g_autoptr(GUri) uri = g_uri_parse(from, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return error_set(error, "--from: expected a path, or an http:// or https:// address");
    download->source = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO | G_URI_HIDE_QUERY);
    return run_fetcher(download, from, error);
}

void download_clear(struct download *download)
{
    g_free(download->source);
    if (download->text)
        g_string_free(download->text, true);
}
