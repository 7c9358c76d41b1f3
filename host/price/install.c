#include "price/install.h"

#include "base/error.h"
#include "base/io.h"
#include "common/json_writer.h"
#include "price/date.h"
#include "price/files.h"
#include "json/json.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The prose is much of a published file, and every start would parse it. */
static bool is_prose(sb_str key)
{
    static const char *const keys[] = {"name", "description", "price_comments", "pricing_urls"};

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (sb_str_equal(key, sb_str_of(keys[i])))
            return true;
    }
    return false;
}

/* Copies a list of providers or of models, one to a line. */
static void put_entries(struct json_writer *out, struct json_parser *parser,
                        const struct json *list)
{
    json_begin_array(out, NULL);
    JSON_FOR_EACH_ITEM (entry, list) {
        json_break_line(out);
        json_begin_object(out, NULL);
        JSON_FOR_EACH_MEMBER (member, entry) {
            sb_str key = json_text(parser, member);

            if (is_prose(key))
                continue;
            json_put_key(out, key);
            if (member + 1 == json_member(parser, entry, "models") &&
                !json_member(parser, entry, "prices"))
                put_entries(out, parser, member + 1);
            else
                json_put_raw(out, NULL, json_one_line(parser, member + 1));
        }
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_file(GString *text, const struct download *download)
{
    struct json_parser *parser = json_parser_new();
    struct json_writer out = {text};
    g_autofree char *source = g_utf8_make_valid(download->source, -1);
    sb_str given = table_without_mark((sb_str){download->text->str, download->text->len});
    const char *cause;
    const struct json *root = json_parse(parser, given, &cause);
    const struct json *units = json_member(parser, root, "units");
    const struct json *providers = json_member(parser, root, "providers");

    json_begin_object(&out, NULL);
    json_put_string(&out, "source", source);
    json_put_string(&out, "date", price_date_text(download->date_ns).text);
    if (units)
        json_put_raw(&out, "units", json_one_line(parser, units));
    json_break_line(&out);
    json_put_key(&out, sb_str_of("providers"));
    put_entries(&out, parser, providers ? providers : root);
    json_end_object(&out);
    json_end_line(&out);
    json_parser_free(parser);
}

/* Root may run this for the daemon's user, who owns the folder. */
static bool fill(int fd, const char *folder, const GString *text)
{
    struct stat info;

    if (geteuid() == 0 && (stat(folder, &info) != 0 || fchown(fd, info.st_uid, info.st_gid) != 0))
        return false;
    return fchmod(fd, 0644) == 0 && io_write(fd, text->str, text->len) && fsync(fd) == 0;
}

bool price_install(const struct download *download, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    put_file(text, download);
    if (text->len > PRICE_FILE_LIMIT)
        return error_set(error, "%s is larger than the limit of 16 MiB", download->source);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return error_set_errno(error, "cannot create %s", folder);
    AUTO_FD fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "cannot write to %s, as the daemon's user can", folder);
    if (!fill(fd, folder, text) || rename(draft, path) != 0) {
        error_set_errno(error, "cannot write %s", path);
        unlink(draft);
        return false;
    }
    io_sync_folder(folder); /* Without it a crash may bring back the old file, which is whole. */
    return true;
}
