#include "price/files.h"

#include "base/error.h"
#include "base/io.h"
#include "base/log.h"
#include "base/paths.h"
#include "price/date.h"
#include "json/json.h"

#include <fcntl.h>
#include <signalbus/text.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LARGEST_HEAD = 64 << 10,
    READ_SIZE = 64 << 10
};

static char *price_file_bundled(void)
{
    return paths_bundled("prices/prices.json");
}

char *price_file_installed(const struct config *config, GError **error)
{
    static const sb_option options[] = {{"state_dir", SB_OPT_PATH}, {0}};
    struct settings *host = settings_read_some(config_section(config, "host"), options, error);

    if (!host)
        return NULL;
    g_autofree char *folder = config_state_dir(host);
    settings_free(host);
    return g_build_filename(folder, PRICE_FILE_NAME, NULL);
}

/* A JSON object, which is empty if the bundled file cannot be read. */
static char *read_bundled_head(void)
{
    g_autofree char *path = price_file_bundled();
    AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    g_autofree char *text = g_malloc(LARGEST_HEAD);
    ssize_t len = fd < 0 ? -1 : read(fd, text, LARGEST_HEAD);
    const char *mark = ",\n\"providers\":";

    const char *end = memmem(text, (size_t)MAX(len, 0), mark, strlen(mark));
    return end ? g_strdup_printf("%.*s}", (int)(end - text), text) : g_strdup("{}");
}

int64_t price_bundled_date(void)
{
    g_autofree char *head = read_bundled_head();
    struct json_parser *parser = json_parser_new();
    const char *cause;
    const struct json *date =
        json_member(parser, json_parse(parser, sb_str_of(head), &cause), "date");
    int64_t date_ns = 0;

    if (date && !price_parse_date(json_text(parser, date), &date_ns))
        date_ns = 0;
    json_parser_free(parser);
    return date_ns;
}

GString *price_file_text(int fd, const char *name, GError **error)
{
    struct stat info;
    size_t expected = fstat(fd, &info) == 0 ? (size_t)MIN(info.st_size, PRICE_FILE_LIMIT) : 0;
    g_autoptr(GString) text = g_string_sized_new(expected + READ_SIZE);
    ssize_t got = 1;

    while (got > 0 && text->len <= PRICE_FILE_LIMIT) {
        char *at = sb_text_reserve(text, READ_SIZE);

        got = TEMP_FAILURE_RETRY(read(fd, at, READ_SIZE));
        sb_text_end(text, at + MAX(got, 0));
    }
    if (got == 0)
        return g_steal_pointer(&text);
    if (got < 0)
        error_set_errno(error, "cannot read %s", name);
    else
        error_set(error, "%s is larger than the limit of 16 MiB", name);
    return NULL;
}

struct table *price_file_parse(sb_str text, const char *name, GError **error)
{
    g_autofree char *head = read_bundled_head();

    return table_read(text, name, sb_str_of(head), error);
}

struct table *price_file_read(const char *path, GError **error)
{
    AUTO_FD fd = config_open_trusted(path, error);
    g_autoptr(GString) text = fd < 0 ? NULL : price_file_text(fd, path, error);
    struct table *table =
        text ? price_file_parse((sb_str){text->str, text->len}, path, error) : NULL;
    struct stat info;

    if (table && !table->date_ns && fstat(fd, &info) == 0)
        table->date_ns = price_day_of(info.st_mtime);
    return table;
}

static bool choose(struct price_choice *choice, const char *path, enum price_file origin,
                   GError **error)
{
    struct table *table = price_file_read(path, error);

    if (table)
        *choice = (struct price_choice){table, g_strdup(path), origin};
    return table != NULL;
}

/* True also if there is none, or the bundled table is newer, as it may be after an upgrade. */
static bool try_installed(struct price_choice *choice, const struct config *config, GError **error)
{
    g_autofree char *path = price_file_installed(config, error);

    if (!path)
        return false;
    if (access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))
        return true;
    if (!choose(choice, path, PRICE_FILE_INSTALLED, error))
        return false;
    if (choice->table->date_ns < price_bundled_date()) {
        g_clear_pointer(&choice->table, table_free);
        g_clear_pointer(&choice->path, g_free);
    }
    return true;
}

/* Nobody wrote the installed table by hand, so damage to it must not keep the daemon down. */
static bool choose_newer(struct price_choice *choice, const struct config *config, GError **error)
{
    g_autofree char *bundled = price_file_bundled();
    g_autoptr(GError) cause = NULL;

    if (!try_installed(choice, config, &cause))
        log_line("using the bundled prices, not those of `signalbus prices update`: %s",
                 cause->message);
    return choice->table || choose(choice, bundled, PRICE_FILE_BUNDLED, error);
}

bool price_file_choose(const struct config *config, struct price_choice *choice, GError **error)
{
    static const sb_option options[] = {{"file", SB_OPT_PATH}, {0}};
    const struct section *section = config_section(config, "prices");
    struct settings *settings = settings_read_some(section, options, error);
    g_autoptr(GError) cause = NULL;

    *choice = (struct price_choice){0};
    if (!settings)
        return false;
    g_autofree char *file = g_strdup(settings_get(settings, "file").text.ptr);
    settings_free(settings);
    if (!file)
        return choose_newer(choice, config, error);
    return choose(choice, file, PRICE_FILE_CONFIGURED, &cause) ||
           section_error(section, "file", error, "file: %s", cause->message);
}
